// A block-wide sum and count, through shuffles, a ballot, shared memory and a barrier.
#include "support.cuh"

namespace warp {

constexpr int blocks = 16, threads = 256;

__global__ void sum_and_count_positive(const float* values, float* out) {
  __shared__ float totals[2];
  if (threadIdx.x < 2) totals[threadIdx.x] = 0;
  __syncthreads();
  float sum = values[blockIdx.x * threads + threadIdx.x];
  const int positive = __popc(__ballot_sync(~0u, sum > 0));
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) {
    atomicAdd(&totals[0], sum);
    atomicAdd(&totals[1], positive);
  }
  __syncthreads();
  if (threadIdx.x < 2) out[2 * blockIdx.x + threadIdx.x] = totals[threadIdx.x];
}

}  // namespace warp

Outcome check_warp(const Device&) {
  using namespace warp;
  const std::vector<float> values = test_values(blocks * threads, 9);
  std::vector<float> expected(2 * blocks);
  for (int i = 0; i < blocks * threads; ++i) {
    expected[i / threads * 2] += values[i];
    expected[i / threads * 2 + 1] += values[i] > 0;
  }
  DeviceArray<float> input(values), out(2 * blocks);
  sum_and_count_positive<<<blocks, threads>>>(input.get(), out.get());
  return compare(out.result(), expected);
}
