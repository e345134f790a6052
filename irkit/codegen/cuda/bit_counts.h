/* The first two must not be given zero. */
#ifdef __CUDA_ARCH__
ANYWHERE int leading_zeros(u64 x) { return __clzll(x); }
ANYWHERE int trailing_zeros(u64 x) { return __ffsll(x) - 1; }
ANYWHERE int count_ones(u64 x) { return __popcll(x); }
#else
ANYWHERE int leading_zeros(u64 x) { return __builtin_clzll(x); }
ANYWHERE int trailing_zeros(u64 x) { return __builtin_ctzll(x); }
ANYWHERE int count_ones(u64 x) { return __builtin_popcountll(x); }
#endif
