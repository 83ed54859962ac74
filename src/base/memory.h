/* The profiler's private heap.
 *
 * It takes pages from mmap and never calls the host's allocator, so the collector can work while
 * a host thread is stopped inside malloc, and heap profiles never show our own memory. Builds with
 * AddressSanitizer forward to malloc instead, so that they can check us. Any thread may call it,
 * but not from a signal handler. */
#ifndef CPUPROF_BASE_MEMORY_H
#define CPUPROF_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Returns zeroed memory aligned to 16 bytes, or NULL. */
void *memory_alloc(size_t size);

/* Like realloc: added bytes are unspecified, and on failure the old block stays valid. */
void *memory_resize(void *block, size_t size);
void memory_free(void *block);

/* The heap blocks the caller's signals while it holds its lock. This spares the calling thread
 * those two system calls while `skips` holds. It is for one whose signals are always blocked, or in
 * whose program no handler waits for the heap. */
void memory_skip_masking(bool skips);

/* Held across fork, with signals blocked, so that the child finds the heap consistent. */
void memory_lock(void);
void memory_unlock(void);

/* A larger block is a mapping of its own. It is allocated and freed without the lock, so a signal
 * handler may do both. */
enum { MEMORY_SMALL_MAX_BYTES = 32 << 10 };

/* These two have the form in which zlib, zstd and xz take an allocator. `context` is not used. */
static inline void *memory_hook_alloc(void *context, size_t size) {
  (void)context;
  return memory_alloc(size);
}

static inline void memory_hook_free(void *context, void *block) {
  (void)context;
  memory_free(block);
}

#endif
