// The runtime's calls that allocate, copy and fill memory.
#pragma once

#include "regions.h"
#include "streams.h"

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};

enum { cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2 };

namespace emulator {

inline char *allocate_poisoned(size_t bytes) {
  void *storage;
  if (bytes > memory_bytes) return nullptr;
  bytes = (bytes + 3) / 4 * 4;  // whole words, for atomics on a byte
  if (posix_memalign(&storage, allocation_alignment, bytes)) return nullptr;
  return (char *)memset(storage, poison, bytes);
}

// One side of a copy, on the host. Gives null after refusing it.
inline char *side_of_copy(const char *side, const void *address, size_t bytes, cudaMemcpyKind kind,
                          bool should_be_on_device) {
  bool is_on_device = is_device_address(address);
  char *storage = is_on_device ? storage_of(address, bytes) : (char *)address;
  if (kind != cudaMemcpyDefault && is_on_device != should_be_on_device)
    refuse(cudaErrorInvalidValue, "the %s is not on the %s", side,
           is_on_device ? "host" : "device");
  else if (!storage)
    refuse(cudaErrorInvalidValue, "the %zu bytes of the %s are not all in one live allocation",
           bytes, side);
  else
    return storage;
  return nullptr;
}

}  // namespace emulator

inline cudaError_t cudaMalloc(void **pointer, size_t bytes) {
  using namespace emulator;
  IRKIT_ENTER_DEVICE();
  *pointer = nullptr;
  if (!bytes) return cudaSuccess;
  char *storage = allocate_poisoned(bytes);
  Region *region = storage ? add_region(Space::global, storage, bytes, 0, nullptr) : nullptr;
  if (!region) {
    free(storage);
    return refuse(cudaErrorMemoryAllocation, "out of memory: cannot allocate %zu bytes", bytes);
  }
  *pointer = (void *)region->begin;
  return cudaSuccess;
}

// This frees even after a fault, since the process may go on.
inline cudaError_t cudaFree(void *pointer) {
  using namespace emulator;
  DeviceLock lock;
  if (pointer) {
    Region &region = region_of(pointer);
    if (region.begin != (uintptr_t)pointer)
      return refuse(cudaErrorInvalidValue, "cudaFree was not given a live allocation");
    free(region.storage);
    region = {};
  }
  return sticky_fault.status;
}

inline cudaError_t cudaMallocHost(void **pointer, size_t bytes, unsigned = cudaHostAllocDefault) {
  using namespace emulator;
  IRKIT_ENTER_DEVICE();
  *pointer = bytes ? allocate_poisoned(bytes) : nullptr;
  if (*pointer) pinned_allocations.append({(char *)*pointer, bytes});
  if (*pointer || !bytes) return cudaSuccess;
  return refuse(cudaErrorMemoryAllocation, "out of memory: cannot pin %zu bytes", bytes);
}

inline cudaError_t cudaFreeHost(void *pointer) {
  using namespace emulator;
  DeviceLock lock;
  for (Pinned &pinned : pinned_allocations) {
    if (pinned.begin != pointer) continue;
    pinned = pinned_allocations.items[--pinned_allocations.count];
    free(pointer);
    return sticky_fault.status;
  }
  if (!pointer) return sticky_fault.status;
  return refuse(cudaErrorInvalidValue, "cudaFreeHost was not given a live allocation");
}

template <class T> inline cudaError_t cudaMalloc(T **pointer, size_t bytes) {
  return cudaMalloc((void **)pointer, bytes);
}

template <class T> inline cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaStream_t) {
  return cudaMalloc((void **)pointer, bytes);
}

template <class T>
inline cudaError_t cudaMallocHost(T **pointer, size_t bytes, unsigned flags = 0) {
  return cudaMallocHost((void **)pointer, bytes, flags);
}

template <class T> inline cudaError_t cudaHostAlloc(T **pointer, size_t bytes, unsigned flags) {
  return cudaMallocHost((void **)pointer, bytes, flags);
}

inline cudaError_t cudaFreeAsync(void *pointer, cudaStream_t) { return cudaFree(pointer); }

__attribute__((noinline))
inline cudaError_t cudaMemcpy2D(void *destination, size_t destination_pitch, const void *source,
                                size_t source_pitch, size_t width, size_t height,
                                cudaMemcpyKind kind) {
  using namespace emulator;
  IRKIT_ENTER_DEVICE();
  if (!width || !height) return cudaSuccess;
  if (width > destination_pitch || width > source_pitch)
    return refuse(cudaErrorInvalidPitchValue, "rows of %zu bytes exceed their pitch", width);
  char *to = side_of_copy("destination", destination, (height - 1) * destination_pitch + width,
                          kind, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
  char *from = side_of_copy("source", source, (height - 1) * source_pitch + width, kind,
                            kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  if (!to || !from) return cudaErrorInvalidValue;
  for (size_t row = 0; row < height; row++) {
    char *to_row = to + row * destination_pitch, *from_row = from + row * source_pitch;
    if (to_row == from_row) continue;
    if (to_row < from_row + width && from_row < to_row + width)
      return refuse(cudaErrorInvalidValue, "the source and the destination overlap");
    memcpy(to_row, from_row, width);
  }
  return cudaSuccess;
}

inline cudaError_t cudaMemcpy2DAsync(void *destination, size_t destination_pitch,
                                     const void *source, size_t source_pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t = nullptr) {
  return cudaMemcpy2D(destination, destination_pitch, source, source_pitch, width, height, kind);
}

inline cudaError_t cudaMemcpy(void *destination, const void *source, size_t bytes,
                              cudaMemcpyKind kind) {
  return cudaMemcpy2D(destination, bytes, source, bytes, bytes, 1, kind);
}

inline cudaError_t cudaMemcpyAsync(void *destination, const void *source, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t = nullptr) {
  return cudaMemcpy(destination, source, bytes, kind);
}

inline cudaError_t cudaMemset(void *destination, int value, size_t bytes) {
  using namespace emulator;
  IRKIT_ENTER_DEVICE();
  if (!bytes) return cudaSuccess;
  char *to = side_of_copy("destination", destination, bytes, cudaMemcpyHostToDevice, true);
  if (!to) return cudaErrorInvalidValue;
  memset(to, value, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaMemsetAsync(void *destination, int value, size_t bytes,
                                   cudaStream_t = nullptr) {
  return cudaMemset(destination, value, bytes);
}
