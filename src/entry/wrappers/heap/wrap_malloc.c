/* Wraps the C library's allocation functions. */
#include "entry/wrappers/heap/wrap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

/* From C23. */
void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORT void *malloc(size_t size) {
  return countdown_is_due(size) ? wrap_malloc_due(size, CALLER) : allocator.malloc(size);
}

EXPORT void free(void *block) { wrap_free(block); }

EXPORT void free_sized(void *block, size_t size) {
  (void)size;
  free(block);
}

EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size) {
  (void)alignment;
  (void)size;
  free(block);
}

#define ALLOCATE(call, size)                                                                       \
  (!countdown_is_due(size) ? allocator.call                                                        \
   : allocator_find()      ? countdown_finish(allocator.call, size, CALLER)                        \
                           : NULL)

/* If the product overflows the call fails, and nothing is counted. */
EXPORT void *calloc(size_t count, size_t size) {
  return ALLOCATE(calloc(count, size), count * size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
  return ALLOCATE(aligned_alloc(alignment, size), size);
}

EXPORT void *memalign(size_t alignment, size_t size) {
  return ALLOCATE(memalign(alignment, size), size);
}

EXPORT void *valloc(size_t size) { return ALLOCATE(valloc(size), size); }
EXPORT void *pvalloc(size_t size) { return ALLOCATE(pvalloc(size), size); }

EXPORT int posix_memalign(void **out, size_t alignment, size_t size) {
  if (!countdown_is_due(size))
    return allocator.posix_memalign(out, alignment, size);
  if (!allocator_find())
    return ENOMEM;
  const int result = allocator.posix_memalign(out, alignment, size);
  countdown_finish(result == 0 ? *out : NULL, size, CALLER);
  return result;
}

/* realloc counts as a free and an allocation. With size 0, NULL means the block was freed. */
static void *resize(void *block, size_t size, const void *caller) {
  struct heap_block sample;
  if (!allocator_find())
    return NULL;
  const bool was_sampled = wrap_forget(block, &sample);
  void *moved = allocator.realloc(block, size);
  if (was_sampled && moved == NULL && size != 0)
    heap_link.restore((uintptr_t)block, &sample);
  return countdown_count(moved, size, caller);
}

EXPORT void *realloc(void *block, size_t size) { return resize(block, size, CALLER); }

/* Calls the public realloc, as libc's version does, in case the program has its own. */
EXPORT void *reallocarray(void *block, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    errno = ENOMEM;
    return NULL;
  }
  return realloc(block, bytes);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
