// The first program of every CUDA course, checked, and timed with and without its transfers.
#include "support.cuh"

static __global__ void add(const float* a, const float* b, float* sum) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  sum[i] = a[i] + b[i];
}

Outcome check_vector_add(const Device&) {
  constexpr int count = 1 << 22, threads = 256;
  const std::vector<float> a = test_values(count, 10), b = test_values(count, 11);
  std::vector<float> found(count), expected(count);
  for (int i = 0; i < count; ++i) expected[i] = a[i] + b[i];

  DeviceArray<float> device_a(count), device_b(count), sum(count);
  const auto launch = [&] { add<<<count / threads, threads>>>(device_a.get(), device_b.get(), sum.get()); };
  milliseconds_of(launch);  // the first launch also loads the kernel
  const double with_transfers = milliseconds_of([&] {
    device_a.upload(a);
    device_b.upload(b);
    launch();
    sum.download(found);
  });
  Outcome outcome = compare(found, expected);
  outcome.figures = {{"kernel_ms", milliseconds_of(launch)}, {"with_transfers_ms", with_transfers}};
  return outcome;
}
