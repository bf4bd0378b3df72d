// The 16 x 8 x 32 matrix product on one-byte elements, which FP8 and FP4 share.
#pragma once

#include "support.cuh"

// The whole body of a one-warp kernel with the arguments of `ByteProductKernel`.
#define MULTIPLY_BYTES(instruction)                                                                    \
  const int row = threadIdx.x / 4, word = threadIdx.x % 4;                                             \
  const uint32_t* top = reinterpret_cast<const uint32_t*>(a) + row * 8 + word;                         \
  const uint32_t* column = reinterpret_cast<const uint32_t*>(b) + row * 8 + word;                      \
  float* out = d + row * 8 + word * 2;                                                                 \
  asm(instruction " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %10, %10, %10};"               \
      : "=f"(out[0]), "=f"(out[1]), "=f"(out[64]), "=f"(out[65])                                       \
      : "r"(top[0]), "r"(top[64]), "r"(top[4]), "r"(top[68]), "r"(column[0]), "r"(column[4]), "f"(0.f))

using ByteProductKernel = void (*)(const uint8_t* a, const uint8_t* b, float* d);

// `shift` places a format that is narrower than its byte.
inline Outcome check_byte_product(ByteProductKernel kernel, int exponent_bits, int mantissa_bits, int shift = 0) {
  const std::vector<float> a = test_values(16 * 32, 1), b = test_values(8 * 32, 2);
  const auto bytes = [&](const std::vector<float>& values) {
    std::vector<uint8_t> encoded = encode<uint8_t>(values, exponent_bits, mantissa_bits);
    for (uint8_t& byte : encoded) byte <<= shift;
    return encoded;
  };
  DeviceArray<uint8_t> device_a(bytes(a)), device_b(bytes(b));
  DeviceArray<float> d(16 * 8);
  kernel<<<1, 32>>>(device_a.get(), device_b.get(), d.get());
  return compare(d.result(), reference_product(a, b, 16, 8, 32));
}
