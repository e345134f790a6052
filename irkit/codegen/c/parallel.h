#ifdef IRKIT_POOL /* irkit's runtime has threads of its own, which deal out the tasks in shares */
int irkit_shares(int threads, int64_t tasks);
#else
#define irkit_shares(threads, tasks) threads
#endif

#ifdef _OPENMP
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define PARALLEL_FOR(loops, threads, tasks) \
  PRAGMA(omp parallel for collapse(loops) schedule(static) num_threads(irkit_shares(threads, tasks)))
#else
#define PARALLEL_FOR(loops, threads, tasks)
#endif
