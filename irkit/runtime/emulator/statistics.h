// What the accesses of each line would cost on a GPU. The n-th accesses that the lanes of a warp
// make in one line are taken for one request.
#pragma once

#include "races.h"

namespace emulator {

// A transaction is a 32-byte sector of global memory, or one turn of shared memory's banks.
// __init__.py has the same fields.
struct LineStatistics {
  const char *kernel;
  int line;
  bool is_shared, is_write;
  uint64_t requests, bytes, transactions, fewest_transactions;
};

inline List<LineStatistics> statistics;

struct LoggedAccess {
  uint64_t group;  // equal for those of one warp, line, space and direction
  size_t sequence;
  uintptr_t address;
  unsigned lane, bytes;
  int line;
  bool is_shared, is_write;
};

inline List<LoggedAccess> block_log;

// One lane's part in a request, or null.
using Lane = const LoggedAccess *;

__attribute__((cold, noinline))
inline void log_access(const void *address, char *storage, unsigned bytes, bool is_write,
                       int line) {
  bool is_shared = region_of(address).space == Space::shared;
  unsigned warp = current->number / warpSize, lane = current->number % warpSize;
  uint64_t group = uint64_t(line) << 8 | warp << 2 | is_shared << 1 | is_write;
  uintptr_t place = is_shared ? storage - shared_memory.storage : (uintptr_t)address;
  block_log.append({group, block_log.count, place, lane, bytes, line, is_shared, is_write});
}

// The distinct pieces of `size` bytes that some lanes touch. An access is at most 16 bytes.
struct Pieces {
  uintptr_t numbers[16 * warpSize];
  unsigned count = 0;

  __attribute__((cold, noinline))
  Pieces(const Lane *lanes, unsigned lane_count, unsigned size) {
    for (unsigned lane = 0; lane < lane_count; lane++) {
      if (!lanes[lane]) continue;
      uintptr_t address = lanes[lane]->address, last = (address + lanes[lane]->bytes - 1) / size;
      for (uintptr_t number = address / size; number <= last; number++) {
        unsigned position = 0;
        while (position < count && numbers[position] != number) position++;
        if (position == count) numbers[count++] = number;
      }
    }
  }
};

constexpr unsigned sector_bytes = 32, bank_bytes = 4, bank_count = 32;

// Wide accesses go half or a quarter of a warp at a time. A bank gives one word in a turn.
inline void count_bank_turns(LineStatistics &total, const Lane *lanes, unsigned size) {
  unsigned step = size > 8 ? warpSize / 4 : size > 4 ? warpSize / 2 : warpSize;
  for (unsigned first = 0; first < warpSize; first += step) {
    Pieces words(lanes + first, step, bank_bytes);
    unsigned in_bank[bank_count] = {}, turns = 0;
    for (unsigned i = 0; i < words.count; i++)
      if (++in_bank[words.numbers[i] % bank_count] > turns) turns++;
    total.transactions += turns;
    total.fewest_transactions += turns > 0;
  }
}

inline void count_request(LineStatistics &total, const Lane *lanes, unsigned size) {
  unsigned piece = size & -size, bytes = Pieces(lanes, warpSize, piece).count * piece;
  total.requests++;
  total.bytes += bytes;
  if (total.is_shared) return count_bank_turns(total, lanes, size);
  total.transactions += Pieces(lanes, warpSize, sector_bytes).count;
  total.fewest_transactions += (bytes + sector_bytes - 1) / sector_bytes;
}

inline LineStatistics &statistics_for(const LoggedAccess &access) {
  for (LineStatistics &total : statistics)
    if (total.line == access.line && total.is_shared == access.is_shared &&
        total.is_write == access.is_write && !strcmp(total.kernel, kernel.name))
      return total;
  return statistics.append(
      {kernel.name, access.line, access.is_shared, access.is_write, 0, 0, 0, 0});
}

// The accesses of one group, sorted by lane and then by time. Gives the end of the group.
inline const LoggedAccess *count_group(const LoggedAccess *first) {
  const LoggedAccess *lanes[warpSize] = {}, *end = first;
  for (; end != block_log.end() && end->group == first->group; end++)
    if (!lanes[end->lane]) lanes[end->lane] = end;
  LineStatistics &total = statistics_for(*first);
  for (;;) {
    unsigned size = 0;
    for (Lane access : lanes)
      if (access && access->bytes > size) size = access->bytes;
    if (!size) return end;
    count_request(total, lanes, size);
    for (Lane &access : lanes)
      if (access && (++access == end || access->lane != access[-1].lane)) access = nullptr;
  }
}

inline int compare_accesses(const void *left, const void *right) {
  const LoggedAccess &a = *(const LoggedAccess *)left, &b = *(const LoggedAccess *)right;
  if (a.group != b.group) return a.group < b.group ? -1 : 1;
  if (a.lane != b.lane) return a.lane < b.lane ? -1 : 1;
  return (a.sequence > b.sequence) - (a.sequence < b.sequence);
}

__attribute__((cold, noinline)) inline void count_block_log() {
  qsort(block_log.items, block_log.count, sizeof(LoggedAccess), compare_accesses);
  for (const LoggedAccess *next = block_log.begin(); next != block_log.end();)
    next = count_group(next);
  block_log.count = 0;
}

// Hands over one line's statistics, or gives false if none are left.
IRKIT_EMULATOR_EXPORT bool irkit_emulator_take_statistics(LineStatistics *line) {
  DeviceLock lock;
  if (!statistics.count) return false;
  *line = statistics.items[--statistics.count];
  return true;
}

}  // namespace emulator
