ON_DEVICE int thread_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

ON_DEVICE int threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }

ON_DEVICE int lane_in_warp() { return thread_in_block() & 31; }

/* The instructions move 32 bits, so a value of any other size goes as whole words. */
template <typename T, typename Move> ON_DEVICE T by_words(T value, Move move) {
  u32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
  UNROLLED for (u32 &word : words) word = move(word);
  return bits_as<T>(words);
}

/* The value of the lane whose number differs from ours in the given bits. */
template <typename T> ON_DEVICE T shuffle_xor(T value, int bits) {
  return by_words(value, [=](u32 word) { return __shfl_xor_sync(~0u, word, bits); });
}

/* The value of another lane. The first `width` lanes of the warp take part. */
template <typename T> ON_DEVICE T shuffle_from(T value, int lane, int width) {
  const u32 lanes = width >= 32 ? ~0u : (1u << width) - 1;
  return by_words(value, [=](u32 word) { return __shfl_sync(lanes, word, lane); });
}
