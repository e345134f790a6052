/* Several callers run many short loops, some nested, on teams of several sizes. */

#include <float.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "parallel.h"

extern int irkit_cores, irkit_spins;

static void add_one(int *numbers, int count, int threads) {
  PARALLEL_FOR(1, threads, count)
  for (int i = 0; i < count; i++) numbers[i]++;
}

static void *call(void *unused) {
  for (int round = 0; round < 1500; round++) {
    int numbers[4][200] = {{0}}, count = round % 200, threads = 2 + round % 4;
    add_one(numbers[0], count, threads);
    PARALLEL_FOR(1, threads, 3)
    for (int row = 1; row < 4; row++) add_one(numbers[row], count, 2);
    for (int i = 0; i < 4 * 200; i++)
      if (numbers[i / 200][i % 200] != (i % 200 < count)) abort();
  }
  return unused;
}

/* Workers that were started before the caller began to flush denormals must do so too. */
static void check_flushing(void) {
#ifdef __x86_64__
  static volatile float halves[200000], smallest = FLT_MIN;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000);
  PARALLEL_FOR(1, 4, 200000)
  for (int i = 0; i < 200000; i++) halves[i] = smallest / 2;
  for (int i = 0; i < 200000; i++)
    if (halves[i] != 0) abort();
#endif
}

int main(void) {
  irkit_cores = 8, irkit_spins = SPINS;
  pthread_t callers[3];
  for (int i = 0; i < 3; i++) pthread_create(&callers[i], NULL, call, NULL);
  for (int i = 0; i < 3; i++) pthread_join(callers[i], NULL);
  check_flushing();
}
