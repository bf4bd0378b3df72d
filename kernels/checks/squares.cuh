// The least kernel that shows that a module loaded and computed. Each unit that includes this gets its own copy.
#pragma once

#include "support.cuh"

static __global__ void square(const float* values, float* squares) {
  squares[threadIdx.x] = values[threadIdx.x] * values[threadIdx.x];
}

static Outcome check_squares() {
  const std::vector<float> values = test_values(256, 12);
  std::vector<float> expected;
  for (const float value : values) expected.push_back(value * value);
  DeviceArray<float> input(values), squares(values.size());
  square<<<1, values.size()>>>(input.get(), squares.get());
  return compare(squares.result(), expected);
}
