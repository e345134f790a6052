/* Counts of the bits of a 64-bit number. The number whose zeros are counted is never 0. */
#ifdef __GNUC__
#define count_ones __builtin_popcountll
#define leading_zeros __builtin_clzll
#define trailing_zeros __builtin_ctzll
#else
static inline int count_ones(u64 x) { return x ? 1 + count_ones(x & (x - 1)) : 0; }
static inline int leading_zeros(u64 x) { return x >> 63 ? 0 : 1 + leading_zeros(x << 1); }
static inline int trailing_zeros(u64 x) { return count_ones((x - 1) & ~x); }
#endif
