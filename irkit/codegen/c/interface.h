#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef IRKIT_INTERFACE_VERSION
#define IRKIT_INTERFACE_VERSION 1

typedef enum {
  IRKIT_OK = 0,
  IRKIT_BAD_ARGUMENT = 1,
  IRKIT_CHECK_FAILED = 2,
  IRKIT_OUT_OF_MEMORY = 3
} irkit_status;

/* A dense row-major array. A scalar has rank 0, and a boolean takes one byte. */
typedef struct {
  void *data;
  int64_t rank;
  const int64_t *sizes;
} irkit_tensor;

/* The first thing that went wrong in a call. The strings are static; `node` may be null. */
typedef struct {
  irkit_status status;
  const char *message;
  const char *node;
} irkit_error;

/* All that a call needs besides its arguments. Calls that run at once need a context each. */
typedef struct {
  const void *const *weights; /* not used where the weights are embedded */
  void *workspace;            /* aligned to 64 bytes */
  void *(*allocate)(void *allocator, size_t bytes); /* null: aligned_alloc */
  void (*release)(void *allocator, void *memory);   /* null: free */
  void *allocator;
  irkit_error error;
} irkit_context;

#endif
