#ifdef _OPENMP
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define PARALLEL_FOR(loops, threads) \
  PRAGMA(omp parallel for collapse(loops) schedule(static) num_threads(threads))
#else
#define PARALLEL_FOR(loops, threads)
#endif
