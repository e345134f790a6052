// What the lanes of a warp do together: shuffles, votes and __syncwarp.
#pragma once

#include "threads.h"

namespace emulator {

// Each lane brings one. When all that the mask names have come or ended, `complete` runs once.
struct WarpMeeting : Meeting {
  void (*complete)(Thread *warp, unsigned present);
};

template <class Kind> inline Kind &meeting_of(Thread &thread) { return *(Kind *)thread.meeting; }

inline bool has_lane(unsigned mask, unsigned lane) { return mask >> lane & 1; }

inline void complete_if_all_came(unsigned warp_number, const WarpMeeting &meeting) {
  Warp &warp = block.warps[warp_number];
  Thread *lanes = block.threads + warp_number * warpSize;
  unsigned present = meeting.lanes & ~warp.ended;
  if (present & ~warp.waiting) return;
  for (unsigned lane = 0; lane < warpSize; lane++) {
    if (!has_lane(present, lane)) continue;
    WarpMeeting &other = meeting_of<WarpMeeting>(lanes[lane]);
    bool has_same_name = other.name == meeting.name || !strcmp(other.name, meeting.name);
    if (other.lanes != meeting.lanes || !has_same_name) return;
  }
  meeting.complete(lanes, present);
  warp.waiting &= ~present;
  release(lanes, warpSize, [=](unsigned lane) { return has_lane(present, lane); });
}

inline void stop_waiting_for_ended_lanes(unsigned warp) {
  for (unsigned lane = 0; lane < warpSize; lane++)
    if (has_lane(block.warps[warp].waiting, lane))
      complete_if_all_came(warp, meeting_of<WarpMeeting>(block.threads[warp * warpSize + lane]));
}

__attribute__((noinline)) inline void wait_for_warp(WarpMeeting &meeting) {
  unsigned warp = current->number / warpSize, lane = current->number % warpSize;
  if (!has_lane(meeting.lanes, lane))
    fault(cudaErrorLaunchFailure, meeting.line, "the mask %#x of %s lacks the calling lane",
          meeting.lanes, meeting.name);
  current->meeting = &meeting;
  block.warps[warp].waiting |= 1u << lane;
  complete_if_all_came(warp, meeting);
  yield();
}

struct Shuffle : WarpMeeting {
  unsigned source;
  uint64_t given, taken;
};

inline void complete_shuffle(Thread *warp, unsigned present) {
  for (unsigned lane = 0; lane < warpSize; lane++) {
    if (!has_lane(present, lane)) continue;
    Shuffle &shuffle = meeting_of<Shuffle>(warp[lane]);
    unsigned source_number = warp->number + shuffle.source;
    if (has_lane(present, shuffle.source)) {
      shuffle.taken = meeting_of<Shuffle>(warp[shuffle.source]).given;
    } else if (has_lane(shuffle.lanes, shuffle.source) && source_number < block.size) {
      current = &warp[lane];
      fault(cudaErrorLaunchFailure, shuffle.line, "divergent %s: it reads from %s, which has ended",
            shuffle.name, ThreadName(source_number).text);
    }
  }
}

enum class ShuffleKind { index, up, down, butterfly };

// The warp is cut into segments of `width` lanes. A lane without a source keeps its own value.
inline unsigned source_lane(ShuffleKind kind, unsigned lane, unsigned argument, unsigned width) {
  unsigned first = lane & -width, end = first + width;
  argument %= warpSize;
  switch (kind) {
    case ShuffleKind::index: return first + argument % width;
    case ShuffleKind::up: return lane >= first + argument ? lane - argument : lane;
    case ShuffleKind::down: return lane + argument < end ? lane + argument : lane;
    default: return (lane ^ argument) < end ? lane ^ argument : lane;
  }
}

__attribute__((noinline))
inline uint64_t shuffle_bits(const char *name, ShuffleKind kind, unsigned mask, uint64_t bits,
                             unsigned argument, int width, int line) {
  if (width < 1 || width > warpSize || (width & (width - 1)))
    fault(cudaErrorLaunchFailure, line, "the width of %s is %d, not a power of two up to 32", name,
          width);
  unsigned source = source_lane(kind, current->number % warpSize, argument, width);
  // A lane that reads from outside the mask gets poison.
  Shuffle shuffle = {{{name, line, mask}, complete_shuffle}, source, bits, ~uint64_t(0)};
  wait_for_warp(shuffle);
  return shuffle.taken;
}

struct Vote : WarpMeeting {
  bool is_yes;
  unsigned ballot;
};

inline void complete_vote(Thread *warp, unsigned present) {
  unsigned ballot = 0;
  for (unsigned lane = 0; lane < warpSize; lane++)
    if (has_lane(present, lane) && meeting_of<Vote>(warp[lane]).is_yes) ballot |= 1u << lane;
  for (unsigned lane = 0; lane < warpSize; lane++)
    if (has_lane(present, lane)) meeting_of<Vote>(warp[lane]).ballot = ballot;
}

inline unsigned ballot(const char *name, unsigned mask, bool is_yes, int line) {
  Vote vote = {{{name, line, mask}, complete_vote}, is_yes, 0};
  wait_for_warp(vote);
  return vote.ballot;
}

// Of all that a warp does together, only this orders its accesses to memory.
inline void complete_syncwarp(Thread *warp, unsigned present) {
  logical_time++;
  for (unsigned lane = 0; lane < warpSize; lane++)
    if (has_lane(present, lane)) warp[lane].warp_synchronized_at = logical_time;
}

}  // namespace emulator

#define IRKIT_SHUFFLE(name, kind)                                                              \
  template <class T>                                                                           \
  inline T name(unsigned mask, T value, int argument, int width = warpSize,                    \
                int line = __builtin_LINE()) {                                                 \
    static_assert(sizeof(T) <= 8);                                                             \
    uint64_t bits = 0;                                                                         \
    memcpy(&bits, &value, sizeof value);                                                       \
    bits = shuffle_bits(#name, emulator::ShuffleKind::kind, mask, bits, argument, width, line); \
    memcpy(&value, &bits, sizeof value);                                                       \
    return value;                                                                              \
  }

IRKIT_SHUFFLE(__shfl_sync, index)
IRKIT_SHUFFLE(__shfl_up_sync, up)
IRKIT_SHUFFLE(__shfl_down_sync, down)
IRKIT_SHUFFLE(__shfl_xor_sync, butterfly)

inline unsigned __ballot_sync(unsigned mask, int predicate, int line = __builtin_LINE()) {
  return emulator::ballot("__ballot_sync", mask, predicate, line);
}

inline int __any_sync(unsigned mask, int predicate, int line = __builtin_LINE()) {
  return emulator::ballot("__any_sync", mask, predicate, line) != 0;
}

inline int __all_sync(unsigned mask, int predicate, int line = __builtin_LINE()) {
  return emulator::ballot("__all_sync", mask, !predicate, line) == 0;
}

inline void __syncwarp(unsigned mask = ~0u, int line = __builtin_LINE()) {
  emulator::WarpMeeting meeting = {{"__syncwarp", line, mask}, emulator::complete_syncwarp};
  wait_for_warp(meeting);
}
