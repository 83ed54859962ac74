/* Many small allocations that never move and are freed together. */
#ifndef CPUPROF_BASE_ARENA_H
#define CPUPROF_BASE_ARENA_H

#include <stddef.h>

/* Zero is empty. */
struct arena {
  struct arena_chunk *chunk;
  size_t used, capacity; /* of the newest chunk */
};

/* Returns zeroed memory aligned to 8 bytes, or NULL. */
void *arena_alloc(struct arena *arena, size_t size);

/* Copies `length` bytes and adds a terminator. NULL when memory runs out. */
char *arena_copy_text(struct arena *arena, const char *text, size_t length);

/* Formats a text. NULL when memory runs out. */
char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Frees everything and leaves the arena empty. */
void arena_free(struct arena *arena);

#endif
