/* Each iteration of a parallel loop has scratch memory and a run of tasks. When it has done those,
 * it helps with the other runs that have begun. */
#ifdef _OPENMP
typedef struct {
  _Alignas(64) int64_t next;
  int64_t end;
  bool has_begun;
} task_run;

/* Takes a task from the first run after `own` that has one. `passed` counts those that had none. */
static bool take_task(task_run *runs, int64_t count, int64_t own, int64_t *passed, int64_t *task) {
  for (; *passed < count; ++*passed) {
    task_run *run = &runs[(own + *passed) % count];
    if (!__atomic_load_n(&run->has_begun, __ATOMIC_ACQUIRE)) continue;
    if ((*task = __atomic_fetch_add(&run->next, 1, __ATOMIC_RELAXED)) < run->end) return true;
  }
  return false;
}

#define TASK_RUNS(runs, count) task_run runs[count] = {{0, 0, false}};
#define FOR_TASKS(task, first, limit, runs, own)                   \
  runs[own].next = first, runs[own].end = limit;                   \
  __atomic_store_n(&runs[own].has_begun, true, __ATOMIC_RELEASE); \
  for (int64_t task, passed = 0; take_task(runs, sizeof runs / sizeof *runs, own, &passed, &task);)
#else
#define TASK_RUNS(runs, count)
#define FOR_TASKS(task, first, limit, runs, own) for (int64_t task = first; task < limit; task++)
#endif
