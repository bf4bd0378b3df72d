// FP4 (E2M1): conversion on every Blackwell, and the matrix product on 12.x, whose mma.sync takes it.
#include "mma_bytes.cuh"

static __global__ void convert_pairs(const float* values, uint8_t* pairs) {
  uint16_t pair;
  asm("{ .reg .b8 pair; cvt.rn.satfinite.e2m1x2.f32 pair, %1, %2; cvt.u16.u8 %0, pair; }"
      : "=h"(pair)
      : "f"(values[2 * threadIdx.x + 1]), "f"(values[2 * threadIdx.x]));
  pairs[threadIdx.x] = pair;
}

static __global__ void multiply_e2m1(const uint8_t* a, const uint8_t* b, float* d) {
#if __CUDA_ARCH__ >= 1200
  MULTIPLY_BYTES("mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32");
#endif
}

Outcome check_fp4(const Device& device) {
  if (!compiled_for(convert_pairs)) return not_compiled();
  constexpr int count = 256;
  const std::vector<float> values = test_values(2 * count, 3);
  const std::vector<uint8_t> nibbles = encode<uint8_t>(values, 2, 1);
  std::vector<uint8_t> expected(count);
  for (int i = 0; i < count; ++i) expected[i] = nibbles[2 * i + 1] << 4 | nibbles[2 * i];

  DeviceArray<float> input(values);
  DeviceArray<uint8_t> pairs(count);
  convert_pairs<<<1, count>>>(input.get(), pairs.get());
  const Outcome converted = compare(pairs.result(), expected);
  if (converted.status == Status::failed || device.capability < 120) return converted;
  return check_byte_product(multiply_e2m1, 2, 1, 2);
}
