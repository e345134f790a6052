// PTX's cp.async. A copy arrives as late as it may, when its thread waits for its group. Until
// then its destination is poison, and any access to it is a race.
#pragma once

#include "accesses.h"

namespace emulator {

struct AsyncCopy {
  void *destination;
  unsigned bytes;
  uint64_t group;
  char data[16];
};

struct CopyQueue {
  List<AsyncCopy> copies;
  uint64_t open_group, block_started_at;
};

inline CopyQueue copy_queues[max_threads_per_block];

inline CopyQueue &own_copy_queue() {
  CopyQueue &queue = copy_queues[current->number];
  if (queue.block_started_at != block.started_at) queue.copies.count = 0;
  queue.block_started_at = block.started_at;
  return queue;
}

__attribute__((noinline))
inline void start_copy(void *shared, const void *global, int bytes, int source_bytes, int line) {
  if (source_bytes < 0 || source_bytes > bytes)
    fault(cudaErrorLaunchFailure, line, "a copy of %d bytes cannot read %d", bytes, source_bytes);
  if (!is_shared(shared) || is_shared(global))
    fault(cudaErrorIllegalAddress, line, "an asynchronous copy goes from global to shared memory");
  CopyQueue &queue = own_copy_queue();
  AsyncCopy &copy = queue.copies.append({shared, (unsigned)bytes, queue.open_group, {}});
  if (source_bytes)
    memcpy(copy.data, locate(global, source_bytes, bytes, reads, nullptr, line), source_bytes);
  memset(locate(shared, bytes, bytes, starts_copy, nullptr, line), poison, bytes);
}

__attribute__((noinline)) inline void finish_copies(unsigned pending_groups, int line) {
  CopyQueue &queue = own_copy_queue();
  size_t kept = 0;
  for (AsyncCopy &copy : queue.copies) {
    if (copy.group + pending_groups >= queue.open_group)
      queue.copies.items[kept++] = copy;
    else
      memcpy(locate(copy.destination, copy.bytes, 1, finishes_copy, nullptr, line), copy.data,
             copy.bytes);
  }
  queue.copies.count = kept;
}

}  // namespace emulator

// Reads `source_bytes` and fills the rest with zeros.
template <int Bytes>
inline void irkit_copy_async(void *shared, const void *global, int source_bytes = Bytes,
                             int line = __builtin_LINE()) {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16);
  emulator::start_copy(shared, global, Bytes, source_bytes, line);
}

// Closes a group of copies, which may be empty.
inline void irkit_commit_async() { emulator::own_copy_queue().open_group++; }

// Waits for all of this thread's closed groups but the last `Pending`.
template <int Pending> inline void irkit_wait_async(int line = __builtin_LINE()) {
  emulator::finish_copies(Pending, line);
}
