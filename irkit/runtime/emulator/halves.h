// The conversions of cuda_fp16.h and cuda_bf16.h. There is no arithmetic on these types.
#pragma once

#include "language.h"

struct __half { unsigned short bits; };
struct __nv_bfloat16 { unsigned short bits; };

namespace emulator {

// Rounds to nearest, ties to even. Every NaN becomes CUDA's canonical one.
inline unsigned short round_to_16_bits(double x, int fraction_bits) {
  if (x != x) return 0x7fff;
  int bias = (1 << (14 - fraction_bits)) - 1, infinity = (2 * bias + 1) << fraction_bits;
  int sign = bit_cast<uint64_t>(x) >> 63 << 15;
  int exponent = int(bit_cast<uint64_t>(x) >> 52 & 0x7ff) - 1023;
  if (exponent > bias) return sign | infinity;
  if (exponent < 1 - bias) exponent = 1 - bias;
  // The leading one, or a carry out of the fraction, adds itself to the exponent.
  int significand = (int)rint(ldexp(fabs(x), fraction_bits - exponent));
  return sign | (((exponent + bias - 1) << fraction_bits) + significand);
}

}  // namespace emulator

inline float __half2float(__half x) {
  unsigned magnitude = (x.bits & 0x7fffu) << 13, sign = (x.bits & 0x8000u) << 16;
  if (magnitude >= 0x7c00u << 13) return emulator::bit_cast<float>(sign | 0x7f800000 | magnitude);
  // The host may be flushing float32's subnormals, so none is made on the way.
  if (magnitude < 0x400u << 13) return (sign ? -0x1p-24f : 0x1p-24f) * (x.bits & 0x3ff);
  return emulator::bit_cast<float>(sign | (magnitude + ((127 - 15) << 23)));
}

inline __half __double2half(double x) { return {emulator::round_to_16_bits(x, 10)}; }
inline __half __float2half_rn(float x) { return __double2half(x); }
inline __half __float2half(float x) { return __double2half(x); }
inline __half __ushort_as_half(unsigned short bits) { return {bits}; }
inline unsigned short __half_as_ushort(__half x) { return x.bits; }

inline float __bfloat162float(__nv_bfloat16 x) {
  return emulator::bit_cast<float>(unsigned(x.bits) << 16);
}

inline __nv_bfloat16 __double2bfloat16(double x) { return {emulator::round_to_16_bits(x, 7)}; }
inline __nv_bfloat16 __float2bfloat16_rn(float x) { return __double2bfloat16(x); }
inline __nv_bfloat16 __float2bfloat16(float x) { return __double2bfloat16(x); }
inline __nv_bfloat16 __ushort_as_bfloat16(unsigned short bits) { return {bits}; }
inline unsigned short __bfloat16_as_ushort(__nv_bfloat16 x) { return x.bits; }
