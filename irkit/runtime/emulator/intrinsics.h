// Functions of one thread. The rest of CUDA's math library is the host's.
#pragma once

#include "threads.h"

// These round once each, as long as the build has -ffp-contract=off.
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __frcp_rn(float a) { return 1 / a; }
inline float __fsqrt_rn(float a) { return sqrtf(a); }
inline float __frsqrt_rn(float a) { return float(1 / sqrt(double(a))); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dsub_rn(double a, double b) { return a - b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __ddiv_rn(double a, double b) { return a / b; }
inline double __drcp_rn(double a) { return 1 / a; }
inline double __dsqrt_rn(double a) { return sqrt(a); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

// Macros, because newer C libraries declare these names too.
#define rsqrtf(a) __frsqrt_rn(a)
#define rsqrt(a) __drcp_rn(__dsqrt_rn(a))

inline int __float_as_int(float a) { return emulator::bit_cast<int>(a); }
inline unsigned __float_as_uint(float a) { return emulator::bit_cast<unsigned>(a); }
inline float __int_as_float(int a) { return emulator::bit_cast<float>(a); }
inline float __uint_as_float(unsigned a) { return emulator::bit_cast<float>(a); }
inline long long __double_as_longlong(double a) { return emulator::bit_cast<long long>(a); }
inline double __longlong_as_double(long long a) { return emulator::bit_cast<double>(a); }

inline int __mulhi(int a, int b) { return int((long long)a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(uint64_t(a) * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return int64_t(__int128_t(a) * b >> 64); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return uint64_t(__uint128_t(a) * b >> 64);
}

inline int __clz(int a) { return a ? __builtin_clz(a) : 32; }
inline int __clzll(long long a) { return a ? __builtin_clzll(a) : 64; }
inline int __ffs(int a) { return __builtin_ffs(a); }
inline int __ffsll(long long a) { return __builtin_ffsll(a); }
inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __popcll(unsigned long long a) { return __builtin_popcountll(a); }

inline unsigned __brev(unsigned a) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; bit++) reversed |= (a >> bit & 1) << (31 - bit);
  return reversed;
}

// Each hexadecimal digit of the selector picks one of the eight bytes.
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  uint64_t bytes = uint64_t(high) << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; i++) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

// Of a NaN and a number, both give the number.
template <class A, class B> inline auto min(A a, B b) -> decltype(a + b) {
  decltype(a + b) x = a, y = b;
  return x < y || y != y ? x : y;
}

template <class A, class B> inline auto max(A a, B b) -> decltype(a + b) {
  decltype(a + b) x = a, y = b;
  return x > y || y != y ? x : y;
}

[[noreturn]] inline void __trap(int line = __builtin_LINE()) {
  emulator::fault(cudaErrorLaunchFailure, line, "it called __trap");
}
