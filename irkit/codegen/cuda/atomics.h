/* Replaces an element by `update` of it in one step, and gives what it was. `Word` is the
 * narrowest type that has a compare-and-swap and holds the element. */
template <typename Word, typename T, typename Update>
ON_DEVICE T atomic_update(T *p, Update update) {
  const int skipped = (uintptr_t)p % sizeof(Word);
  const Word mask = (Word)~(Word)0 >> 8 * (sizeof(Word) - sizeof(T));
  for (Word expected = 0;;) { /* a wrong guess costs one round, as a load would */
    const T old = bits_as<T>((Word)(expected >> 8 * skipped)), fresh = update(old);
    Word bits = 0;
    memcpy(&bits, &fresh, sizeof fresh);
    const Word wanted = (expected & ~(mask << 8 * skipped)) | bits << 8 * skipped;
    const Word found = atomicCAS((Word *)((char *)p - skipped), expected, wanted);
    if (found == expected) return old;
    expected = found;
  }
}
