// Streams and events. All work is done by the time that the call which asks for it returns.
#pragma once

#include "statuses.h"

struct CUstream_st {};
struct CUevent_st { double milliseconds; bool is_recorded; };
using cudaStream_t = CUstream_st *;
using cudaEvent_t = CUevent_st *;

enum { cudaStreamDefault = 0, cudaStreamNonBlocking = 1 };
enum { cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2 };
#define cudaStreamPerThread ((cudaStream_t)2)

inline cudaError_t cudaDeviceSynchronize() {
  IRKIT_ENTER_DEVICE();
  return cudaSuccess;
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
  static CUstream_st only_stream;
  *stream = &only_stream;
  return cudaDeviceSynchronize();
}

inline cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaDeviceSynchronize(); }
inline cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaDeviceSynchronize(); }

inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0) {
  return cudaDeviceSynchronize();
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
  IRKIT_ENTER_DEVICE();
  *event = (cudaEvent_t)calloc(1, sizeof(CUevent_st));
  return *event ? cudaSuccess : emulator::refuse(cudaErrorMemoryAllocation, "out of memory");
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  free(event);
  return cudaDeviceSynchronize();
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t = nullptr) {
  IRKIT_ENTER_DEVICE();
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *event = {now.tv_sec * 1e3 + now.tv_nsec * 1e-6, true};
  return cudaSuccess;
}

inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaDeviceSynchronize(); }

inline cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  IRKIT_ENTER_DEVICE();
  if (!start->is_recorded || !end->is_recorded)
    return emulator::refuse(cudaErrorInvalidResourceHandle, "an event has not been recorded");
  *milliseconds = float(end->milliseconds - start->milliseconds);
  return cudaSuccess;
}
