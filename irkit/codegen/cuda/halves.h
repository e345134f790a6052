/* The half types are held as their bits. Conversions round to the nearest, ties to even. */

ANYWHERE f32 from_bf16(u16 half) { return bits_as<f32>((u32)half << 16); }

ANYWHERE u16 to_bf16(f32 x) {
#if __CUDA_ARCH__ >= 800
  u16 half;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(half) : "f"(x));
  return half;
#else
  const u32 word = bits_as<u32>(x);
  return (x != x ? word | 0x400000 : word + 0x7fff + (word >> 16 & 1)) >> 16;
#endif
}

/* f16 has 13 bits of fraction fewer than f32, and its exponent has a bias that is 112 smaller. */
ANYWHERE f32 from_f16(u16 half) {
#ifdef __CUDA_ARCH__
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(half));
  return x;
#else
  const u32 size = half & 0x7fff, rebias = (size < 0x7c00 ? 112u : 224u) << 23;
  const f32 x = size < 0x400 ? size * 0x1p-24f : bits_as<f32>((size << 13) + rebias);
  return half & 0x8000 ? -x : x;
#endif
}

ANYWHERE u16 to_f16(f32 x) {
#ifdef __CUDA_ARCH__
  u16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
  return half;
#else
  const u32 size = bits_as<u32>(fabsf(x)), sign = bits_as<u32>(x) >> 16 & 0x8000;
  if (size >= 0x47800000) return sign | (x != x ? 0x7e00 : 0x7c00);
  /* Floats next to 0.5 are as far apart as the denormals of f16, so a sum does the rounding. */
  if (size < 0x38800000) return sign | (bits_as<u32>(fabsf(x) + 0.5f) - 0x3f000000);
  return sign | (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
#endif
}

/* An inexact result has its last bit set, so that rounding it again is like rounding just once. */
ANYWHERE f32 narrow_to_odd(f64 x) {
  const f32 near = (f32)x;
  if (!(near < x || near > x)) return near;
  return bits_as<f32>((bits_as<u32>(near) - (fabs((f64)near) > fabs(x))) | 1);
}
