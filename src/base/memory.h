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

/* Held across fork, so that the child finds the heap consistent. */
void memory_lock(void);
void memory_unlock(void);

/* True once the lock is seen free, so that the code a handler has interrupted cannot be holding it.
 * That handler may then allocate. Gives up after about 2 ms. */
bool memory_is_usable_in_handler(void);

#endif
