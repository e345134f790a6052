// CUDA's statuses. A refused call sets the last error; a fault in a kernel fails every later call.
#pragma once

#define IRKIT_STATUSES(X)                                                          \
  X(cudaSuccess, 0, "no error")                                                    \
  X(cudaErrorInvalidValue, 1, "invalid argument")                                  \
  X(cudaErrorMemoryAllocation, 2, "out of memory")                                 \
  X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")            \
  X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                      \
  X(cudaErrorInsufficientDriver, 35, "the driver is too old for the runtime")      \
  X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                  \
  X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                         \
  X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                \
  X(cudaErrorNotReady, 600, "device not ready")                                    \
  X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")      \
  X(cudaErrorMisalignedAddress, 716, "misaligned address")                         \
  X(cudaErrorLaunchFailure, 719, "unspecified launch failure")

enum cudaError {
#define IRKIT_ENUMERATOR(name, number, text) name = number,
  IRKIT_STATUSES(IRKIT_ENUMERATOR)
};
using cudaError_t = cudaError;

namespace emulator {

struct Failure {
  cudaError_t status;
  char message[640];
};

inline Failure sticky_fault;
inline thread_local Failure last_refusal;
inline thread_local cudaError_t last_error;

__attribute__((cold, format(printf, 2, 3)))
inline cudaError_t refuse(cudaError_t status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(last_refusal.message, sizeof last_refusal.message, format, arguments);
  va_end(arguments);
  return last_error = last_refusal.status = status;
}

// The host's threads take turns on the device.
struct DeviceLock {
  static inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  DeviceLock() { pthread_mutex_lock(&mutex); }
  ~DeviceLock() { pthread_mutex_unlock(&mutex); }
};

}  // namespace emulator

// Opens each call of the runtime.
#define IRKIT_ENTER_DEVICE()   \
  emulator::DeviceLock lock;   \
  if (emulator::sticky_fault.status) return emulator::sticky_fault.status

inline cudaError_t cudaPeekAtLastError() {
  IRKIT_ENTER_DEVICE();
  return emulator::last_error;
}

inline cudaError_t cudaGetLastError() {
  cudaError_t status = cudaPeekAtLastError();
  emulator::last_error = cudaSuccess;
  return status;
}

inline const char *cudaGetErrorName(cudaError_t status) {
#define IRKIT_NAME(name, number, text) if (status == name) return #name;
  IRKIT_STATUSES(IRKIT_NAME)
  return "unrecognized error code";
}

// Unlike CUDA's, this tells where and why the status last arose.
inline const char *cudaGetErrorString(cudaError_t status) {
  using namespace emulator;
  if (status && status == sticky_fault.status) return sticky_fault.message;
  if (status && status == last_refusal.status) return last_refusal.message;
#define IRKIT_TEXT(name, number, text) if (status == name) return text;
  IRKIT_STATUSES(IRKIT_TEXT)
  return "unrecognized error code";
}
