// FP8 on the tensor cores, in both formats. The instruction came with CUDA 12.4.
#include "mma_bytes.cuh"

#if CUDART_VERSION >= 12040

static __global__ void multiply_e4m3(const uint8_t* a, const uint8_t* b, float* d) {
#if __CUDA_ARCH__ >= 890
  MULTIPLY_BYTES("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32");
#endif
}

static __global__ void multiply_e5m2(const uint8_t* a, const uint8_t* b, float* d) {
#if __CUDA_ARCH__ >= 890
  MULTIPLY_BYTES("mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32");
#endif
}

Outcome check_fp8_e4m3(const Device&) {
  return compiled_for(multiply_e4m3) < 89 ? not_compiled() : check_byte_product(multiply_e4m3, 4, 3);
}

Outcome check_fp8_e5m2(const Device&) {
  return compiled_for(multiply_e5m2) < 89 ? not_compiled() : check_byte_product(multiply_e5m2, 5, 2);
}

#endif
