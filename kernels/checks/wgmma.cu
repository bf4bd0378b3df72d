// Hopper's warpgroup matrix product, which exists only in sm_90a.
#include "support.cuh"

namespace {

constexpr int m = 64, n = 8, k = 16;

// Operands lie in shared memory as blocks of 8 x 8 elements: 128 bytes on along k, 256 bytes on along the rows.
__device__ int blocked(int i) { return i / k / 8 * 128 + i % k / 8 * 64 + i / k % 8 * 8 + i % 8; }

__device__ uint64_t descriptor(const void* shared) {
  return (__cvta_generic_to_shared(shared) & 0x3FFFF) >> 4 | uint64_t{128 >> 4} << 16 | uint64_t{256 >> 4} << 32;
}

__global__ void multiply(const uint16_t* a, const uint16_t* b, float* d) {
  __shared__ alignas(128) uint16_t tile_a[m * k];
  __shared__ alignas(128) uint16_t tile_b[n * k];
  for (int i = threadIdx.x; i < m * k; i += blockDim.x) tile_a[blocked(i)] = a[i];
  for (int i = threadIdx.x; i < n * k; i += blockDim.x) tile_b[blocked(i)] = b[i];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();

  float sum[4] = {};
  asm volatile(
      "wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;\n"
      "wgmma.commit_group.sync.aligned;\n"
      "wgmma.wait_group.sync.aligned 0;"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "l"(descriptor(tile_a)), "l"(descriptor(tile_b))
      : "memory");
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int i = 0; i < 4; ++i) d[(warp * 16 + lane / 4 + i / 2 * 8) * n + lane % 4 * 2 + i % 2] = sum[i];
}

}  // namespace

Outcome check_wgmma(const Device&) {
  const std::vector<float> a = test_values(m * k, 7), b = test_values(n * k, 8);
  DeviceArray<uint16_t> device_a(encode<uint16_t>(a, 5, 10)), device_b(encode<uint16_t>(b, 5, 10));
  DeviceArray<float> d(m * n);
  multiply<<<1, 128>>>(device_a.get(), device_b.get(), d.get());
  return compare(d.result(), reference_product(a, b, m, n, k));
}
