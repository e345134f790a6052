#include <time.h>

/* The totals of one kernel. Calls on several threads add to them at once. */
typedef struct {
  int64_t calls, nanoseconds;
} irkit_timer;

typedef struct {
  irkit_timer *timer;
  struct timespec start;
} running_timer;

static void stop_timer(const running_timer *running) {
  struct timespec end;
  timespec_get(&end, TIME_UTC);
  const int64_t seconds = end.tv_sec - running->start.tv_sec;
  const int64_t nanoseconds = seconds * 1000000000 + end.tv_nsec - running->start.tv_nsec;
  __atomic_fetch_add(&running->timer->calls, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&running->timer->nanoseconds, nanoseconds, __ATOMIC_RELAXED);
}

/* Times the rest of the function, however it is left. */
#define TIMED(timer)                                                             \
  __attribute__((cleanup(stop_timer))) running_timer running = {&timer, {0, 0}}; \
  timespec_get(&running.start, TIME_UTC)
