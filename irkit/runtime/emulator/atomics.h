// Atomic operations, for just the types that CUDA has them for. Each gives the old value.
#pragma once

#include "accesses.h"

namespace emulator {

template <class T, class Update> inline T update_atomically(T *pointer, int line, Update update) {
  char *storage = locate(pointer, sizeof(T), sizeof(T), updates_atomically, nullptr, line);
  T old;
  memcpy(&old, storage, sizeof old);
  T updated = update(old);
  memcpy(storage, &updated, sizeof updated);
  return old;
}

// An atomic sum of floats in global memory flushes subnormal operands and results to zero.
inline float atomic_sum(const float *pointer, float old, float value) {
  auto flushed = [](float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; };
  return is_shared(pointer) ? old + value : flushed(flushed(old) + flushed(value));
}

}  // namespace emulator

// A template with a default, so that only those in use are compiled.
#define IRKIT_ATOMIC(name, T, updated)                                                   \
  template <int = 0> inline T name(T *pointer, T value, int line = __builtin_LINE()) {   \
    auto update = [=]([[maybe_unused]] T old) -> T { return updated; };                  \
    return emulator::update_atomically(pointer, line, update);                           \
  }

#define IRKIT_COMPARE_AND_SWAP(T)                                                               \
  template <int = 0>                                                                            \
  inline T atomicCAS(T *pointer, T expected, T value, int line = __builtin_LINE()) {            \
    return emulator::update_atomically(pointer, line,                                           \
                                       [=](T old) { return old == expected ? value : old; });   \
  }

#define IRKIT_INTEGER_ATOMICS(T)                              \
  IRKIT_ATOMIC(atomicAdd, T, uint64_t(old) + uint64_t(value)) \
  IRKIT_ATOMIC(atomicExch, T, value)                          \
  IRKIT_ATOMIC(atomicMin, T, value < old ? value : old)       \
  IRKIT_ATOMIC(atomicMax, T, value > old ? value : old)       \
  IRKIT_ATOMIC(atomicAnd, T, old & value)                     \
  IRKIT_ATOMIC(atomicOr, T, old | value)                      \
  IRKIT_ATOMIC(atomicXor, T, old ^ value)                     \
  IRKIT_COMPARE_AND_SWAP(T)

IRKIT_INTEGER_ATOMICS(int)
IRKIT_INTEGER_ATOMICS(unsigned)
IRKIT_INTEGER_ATOMICS(unsigned long long)
IRKIT_COMPARE_AND_SWAP(unsigned short)
IRKIT_ATOMIC(atomicSub, int, unsigned(old) - unsigned(value))
IRKIT_ATOMIC(atomicSub, unsigned, old - value)
IRKIT_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
IRKIT_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
IRKIT_ATOMIC(atomicMin, long long, value < old ? value : old)
IRKIT_ATOMIC(atomicMax, long long, value > old ? value : old)
IRKIT_ATOMIC(atomicExch, float, value)
IRKIT_ATOMIC(atomicAdd, double, old + value)
IRKIT_ATOMIC(atomicAdd, float, emulator::atomic_sum(pointer, old, value))
