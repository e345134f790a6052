// The emulator's settings. __init__.py calls the exported functions.
#pragma once

#include "statuses.h"

#define IRKIT_EMULATOR_EXPORT extern "C" __attribute__((used, visibility("default"))) inline

namespace emulator {

inline bool runs_in_reverse, records_statistics;

IRKIT_EMULATOR_EXPORT void irkit_emulator_run_in_reverse(bool enabled) {
  DeviceLock lock;
  runs_in_reverse = enabled;
}

IRKIT_EMULATOR_EXPORT void irkit_emulator_record_statistics(bool enabled) {
  DeviceLock lock;
  records_statistics = enabled;
}

// On a GPU only a new process recovers from a fault.
IRKIT_EMULATOR_EXPORT void irkit_emulator_clear_fault() {
  DeviceLock lock;
  sticky_fault.status = cudaSuccess;
}

}  // namespace emulator
