// Loads and stores of device code, each checked for its bounds, its alignment and races.
#pragma once

#include "statistics.h"

namespace emulator {

// The few right accesses that are not inside a region.
__attribute__((noinline))
inline char *locate_stray(const void *address, size_t bytes, AccessKind kind, int line) {
  if (!is_device_address(address)) {
    if (is_on_own_stack(address) || is_pinned(address, bytes)) return (char *)address;
    fault(cudaErrorIllegalAddress, line, "it %s %zu bytes at %p, which is not memory of the device",
          verb_for(kind), bytes, address);
  }
  Region &region = region_of(address);
  if (region.space == Space::none)
    fault(cudaErrorIllegalAddress, line, "it %s %zu bytes of memory that is not allocated",
          verb_for(kind), bytes);
  // CUDA has no atomics on a byte, so they work on its word, which may straddle a buffer's end.
  ptrdiff_t offset = (uintptr_t)address - region.begin;
  if (kind == updates_atomically && bytes == 4 && offset > -4 && offset < ptrdiff_t(region.bytes))
    return region.storage + offset;
  const char *quote = region.name ? "`" : "";
  fault(cudaErrorIllegalAddress, line,
        "out of range: it %s %zu bytes at offset %td of %s%s%s, which has %zu bytes",
        verb_for(kind), bytes, offset, quote, region.name ? region.name : "an allocation", quote,
        region.bytes);
}

// Checks an access, and gives the place of its bytes on the host.
__attribute__((noinline))
inline char *locate(const void *address, unsigned bytes, unsigned alignment, AccessKind kind,
                    const void *value, int line) {
  if (unsigned excess = (uintptr_t)address & (alignment - 1))
    fault(cudaErrorMisalignedAddress, line,
          "misaligned: it %s %u bytes at an address that is %u past a multiple of %u",
          verb_for(kind), bytes, excess, alignment);
  char *storage = storage_of(address, bytes);
  if (!storage) return locate_stray(address, bytes, kind, line);
  if (region_of(address).space == Space::shared)
    check_for_race(address, storage, bytes, kind, value, line);
  if (records_statistics && kind != finishes_copy)
    log_access(address, storage, bytes, kind != reads, line);
  return storage;
}

}  // namespace emulator

template <class T> inline T irkit_load(const T *pointer, int line = __builtin_LINE()) {
  static_assert(sizeof(T) <= 16);
  T value;
  memcpy(&value, locate(pointer, sizeof(T), alignof(T), emulator::reads, nullptr, line), sizeof(T));
  return value;
}

template <class T>
inline void irkit_store(T *pointer, typename emulator::Exactly<T>::Type value,
                        int line = __builtin_LINE()) {
  static_assert(sizeof(T) <= 16);
  memcpy(locate(pointer, sizeof(T), alignof(T), emulator::writes, &value, line), &value, sizeof(T));
}

template <class T> inline T __ldg(const T *pointer, int line = __builtin_LINE()) {
  return irkit_load(pointer, line);
}
