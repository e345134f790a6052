/* Arrays whose sizes are known only at run time come from blocks that the context keeps. In the
 * steady state a call so asks for no memory, and a call that fails has nothing to give back. */

static void lock_blocks(irkit_context *context) {
  while (__atomic_test_and_set(&context->blocks_are_locked, __ATOMIC_ACQUIRE)) continue;
}

static void unlock_blocks(irkit_context *context) {
  __atomic_clear(&context->blocks_are_locked, __ATOMIC_RELEASE);
}

/* The best fit of the idle blocks, or else a new block in place of one that is too small. */
static irkit_block *take_block(irkit_context *context, size_t bytes) {
  irkit_block *best = NULL, **too_small = NULL;
  for (irkit_block **link = &context->blocks; *link; link = &(*link)->next) {
    irkit_block *block = *link;
    if (block->is_in_use || block->bytes / 4 > bytes) continue;
    if (block->bytes < bytes) too_small = link;
    else if (!best || block->bytes < best->bytes) best = block;
  }
  if (!best) {
    if (too_small) irkit_free_block(context, too_small);
    best = context->allocate ? context->allocate(context->allocator, bytes)
                             : aligned_alloc(64, bytes);
    if (!best) return NULL;
    *best = (irkit_block){context->blocks, bytes, false};
    context->blocks = best;
  }
  best->is_in_use = true;
  return best;
}

/* The array follows its block's header, at the next cache line. On failure, gives null. */
__attribute__((unused))
static void *allocate(irkit_context *context, size_t bytes, int rank, const i64 *sizes) {
  bool fits = true;
  for (int axis = 0; axis < rank; axis++)
    fits = fits && sizes[axis] >= 0 && !__builtin_mul_overflow(bytes, sizes[axis], &bytes);
  irkit_block *block = NULL;
  if (fits && bytes < PTRDIFF_MAX - 128) {
    lock_blocks(context);
    block = take_block(context, (bytes + 127) / 64 * 64);
    unlock_blocks(context);
  }
  if (!block) record_failure(context, IRKIT_OUT_OF_MEMORY, "cannot allocate an array", NULL);
  return block ? (char *)block + 64 : NULL;
}

__attribute__((unused))
static void release(irkit_context *context, const void *array) {
  lock_blocks(context);
  ((irkit_block *)((uintptr_t)array - 64))->is_in_use = false;
  unlock_blocks(context);
}
