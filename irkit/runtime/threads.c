/* A pool of threads that stands in for GCC's OpenMP runtime, for loops with a static schedule.
 *
 * GCC turns such a loop into a function that asks which of how many threads it is, and runs that
 * part. Here the parts are "shares", of which there are more than threads. Each thread starts on a
 * run of its own, so that it meets the same data from kernel to kernel, and then takes shares from
 * the far end of the others'. A loop ends when its shares are done, not when every thread has come
 * by: one that is asleep, or has lost its core to another program, holds up nobody. */

#if !defined(__linux__) || !defined(_OPENMP) || defined(__clang__)
#error "this needs Linux and GCC's OpenMP"
#endif

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With this many shares for each thread, the last to finish is late by a few percent at most. */
enum { SHARES_PER_THREAD = 16, MAX_THREADS = 256, MAX_TEAMS = 16 };

/* A thread that waits offers its core this often, in case the one that it waits for is there. */
enum { SPINS_PER_YIELD = 512 };

int irkit_cores = 1, irkit_spins = 0; /* set by the host before the first loop */

#if defined(__x86_64__)
#define relax() __builtin_ia32_pause()
#define get_float_mode() __builtin_ia32_stmxcsr()
#define set_float_mode(mode) __builtin_ia32_ldmxcsr(mode)
#elif defined(__aarch64__)
#define relax() __asm__ volatile("isb")
#define get_float_mode() __builtin_aarch64_get_fpcr()
#define set_float_mode(mode) __builtin_aarch64_set_fpcr(mode)
#else
#error "this needs x86-64 or AArch64"
#endif

/* ---- A number that one thread can wait on ---- */

typedef struct {
  atomic_uint value, is_asleep;
} watched;

static void await_change(watched *word, unsigned seen) {
  for (int spin = 1; spin <= irkit_spins; spin++) {
    if (word->value != seen) return;
    relax();
    if (spin % SPINS_PER_YIELD == 0) sched_yield();
  }
  word->is_asleep = true;
  if (word->value == seen) syscall(SYS_futex, &word->is_asleep, FUTEX_WAIT_PRIVATE, true, NULL);
  word->is_asleep = false;
}

static void wake(watched *word) {
  if (word->is_asleep && atomic_exchange(&word->is_asleep, false))
    syscall(SYS_futex, &word->is_asleep, FUTEX_WAKE_PRIVATE, 1);
}

/* ---- Teams ---- */

typedef struct {
  void (*body)(void *);
  void *data;
  int shares, threads;
  unsigned float_mode; /* whether denormals are flushed must not depend on who takes a share */
} loop;

/* The shares that a thread has yet to start. Only who has taken one may read `loop`, because the
 * next loop may be written there at any other time. */
typedef struct {
  _Alignas(64) watched range; /* the first in the low half, and the end in the high half */
  loop loop;
  struct team *team;
} queue;

typedef struct team {
  _Alignas(64) atomic_bool is_busy;
  int workers; /* the caller has queue 0, and they have those that follow */
  _Alignas(64) watched unfinished;
  queue queues[MAX_THREADS];
} team;

static team teams[MAX_TEAMS];

static _Thread_local int own_share, share_count, wanted_threads;

static int min(int64_t a, int64_t b) { return a < b ? a : b; }

static bool is_empty(unsigned range) { return (range & 0xffff) == range >> 16; }

static bool take_share(queue *from, bool is_own) {
  for (unsigned range = from->range.value; !is_empty(range);) {
    const unsigned rest = is_own ? range + 1 : range - (1 << 16);
    if (atomic_compare_exchange_weak(&from->range.value, &range, rest)) {
      own_share = is_own ? range & 0xffff : rest >> 16;
      return true;
    }
  }
  return false;
}

/* Returns how many threads the loop has, or 0 if it had no share left here. */
static int drain(team *team, queue *from, bool is_own) {
  if (!take_share(from, is_own)) return 0;
  const loop loop = from->loop;
  if (get_float_mode() != loop.float_mode) set_float_mode(loop.float_mode);
  unsigned done = 0;
  do {
    share_count = loop.shares; /* each time, since the body may have run a loop of its own */
    loop.body(loop.data);
    done++;
  } while (take_share(from, is_own));
  if ((team->unfinished.value -= done) == 0) wake(&team->unfinished);
  return loop.threads;
}

static void help_others(team *team, int self, int threads) {
  for (int step = 1; step < threads; step++)
    drain(team, &team->queues[(self + step) % threads], false);
}

static void *work(void *argument) {
  queue *own = argument;
  for (;;) {
    const unsigned range = own->range.value;
    if (is_empty(range)) await_change(&own->range, range);
    else help_others(own->team, own - own->team->queues, drain(own->team, own, true));
  }
  return NULL;
}

/* Callers on several threads get a team each, as long as there are cores for them. */
static team *hire_team(int threads) {
  for (team *each = teams; each < teams + min(irkit_cores / threads, MAX_TEAMS); each++) {
    if (atomic_exchange(&each->is_busy, true)) continue;
    for (pthread_t thread; each->workers + 1 < threads; each->workers++) {
      queue *own = &each->queues[each->workers + 1];
      own->team = each;
      if (pthread_create(&thread, NULL, work, own)) break; /* the others will take its shares */
      pthread_detach(thread);
    }
    return each;
  }
  return NULL;
}

static void run_on(team *team, loop loop) {
  atomic_store_explicit(&team->unfinished.value, loop.shares, memory_order_relaxed);
  for (int i = loop.threads - 1; i >= 0; i--) {
    const unsigned first = loop.shares * i / loop.threads;
    const unsigned end = loop.shares * (i + 1) / loop.threads;
    team->queues[i].loop = loop;
    atomic_store_explicit(&team->queues[i].range.value, first | end << 16, memory_order_release);
  }
  atomic_thread_fence(memory_order_seq_cst); /* or we might miss one who is falling asleep */
  for (int i = 1; i < loop.threads; i++) wake(&team->queues[i].range);
  drain(team, &team->queues[0], true);
  help_others(team, 0, loop.threads);
  for (unsigned left; (left = team->unfinished.value);) await_change(&team->unfinished, left);
  atomic_store_explicit(&team->is_busy, false, memory_order_release);
}

/* A forked child has none of the workers. */
static void forget_workers(void) {
  for (team *each = teams; each < teams + MAX_TEAMS; each++)
    if (each->workers || each->is_busy) memset(each, 0, sizeof *each);
}

__attribute__((constructor)) static void start(void) { pthread_atfork(NULL, NULL, forget_workers); }

/* ---- What compiled code calls ---- */

/* Into how many equal shares to cut the next loop. See `codegen/c/parallel.h`. */
int irkit_shares(int threads, int64_t tasks) {
  wanted_threads = min(min(threads, irkit_cores), MAX_THREADS);
  if (wanted_threads == 1 || tasks < 1) return 1;
  const int64_t tasks_per_share = (tasks - 1) / (wanted_threads * SHARES_PER_THREAD) + 1;
  return (tasks - 1) / tasks_per_share + 1;
}

/* The linker sends OpenMP's names here, so that other libraries keep the real ones. */
int __wrap_omp_get_thread_num(void) { return own_share; }

int __wrap_omp_get_num_threads(void) { return share_count; }

void __wrap_GOMP_parallel(void (*body)(void *), void *data, unsigned shares, unsigned flags) {
  (void)flags;
  const int threads = min(wanted_threads, shares);
  team *team = threads > 1 ? hire_team(wanted_threads) : NULL;
  if (team) {
    run_on(team, (loop){body, data, shares, threads, get_float_mode()});
  } else {
    own_share = 0, share_count = 1;
    body(data);
  }
}
