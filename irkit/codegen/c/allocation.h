#include <stdlib.h>

/* Memory for an array whose sizes are known only now. On failure, records why and gives null. */
__attribute__((unused))
static void *allocate(irkit_context *context, size_t bytes, int rank, const i64 *sizes) {
  bool fits = true;
  for (int axis = 0; axis < rank; axis++)
    fits = fits && sizes[axis] >= 0 && !__builtin_mul_overflow(bytes, sizes[axis], &bytes);
  void *memory = NULL;
  if (fits && bytes < PTRDIFF_MAX - 64) {
    bytes = (bytes / 64 + 1) * 64;
    memory = context->allocate ? context->allocate(context->allocator, bytes)
                               : aligned_alloc(64, bytes);
  }
  if (!memory) record_failure(context, IRKIT_OUT_OF_MEMORY, "cannot allocate an array", NULL);
  return memory;
}

__attribute__((unused))
static void release(irkit_context *context, void *memory) {
  if (context->release) context->release(context->allocator, memory);
  else free(memory);
}
