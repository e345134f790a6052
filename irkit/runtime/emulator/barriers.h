// Barriers of a whole block. Every thread must reach the same one: a GPU would go on without the
// threads that have ended, but CUDA does not promise that.
#pragma once

#include "threads.h"

namespace emulator {

struct Barrier {
  int line;
  unsigned arrived, votes, last_votes;
};

inline Barrier barrier;

// Gives the number of threads that voted yes.
__attribute__((noinline)) inline unsigned wait_for_block(int line, bool vote) {
  Meeting meeting = {"__syncthreads", line, 0};
  current->meeting = &meeting;
  if (!barrier.arrived) barrier.line = line;
  // A thread at another barrier is never counted, so the block comes to a halt, which is reported.
  barrier.arrived += barrier.line == line;
  barrier.votes += vote;
  if (barrier.arrived == block.size) {
    barrier = {0, 0, 0, barrier.votes};
    block.synchronized_at = ++logical_time;
    release(block.threads, block.size, [](unsigned) { return true; });
  }
  yield();
  return barrier.last_votes;
}

}  // namespace emulator

inline void __syncthreads(int line = __builtin_LINE()) { emulator::wait_for_block(line, false); }

inline int __syncthreads_count(int predicate, int line = __builtin_LINE()) {
  return emulator::wait_for_block(line, predicate);
}

inline int __syncthreads_or(int predicate, int line = __builtin_LINE()) {
  return emulator::wait_for_block(line, predicate) != 0;
}

inline int __syncthreads_and(int predicate, int line = __builtin_LINE()) {
  return emulator::wait_for_block(line, !predicate) == 0;
}

// One thread runs at a time, so every write is seen at once.
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
