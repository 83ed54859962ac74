#include "base/arena.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ALIGNMENT = 8, CHUNK_MIN_BYTES = 2000, CHUNK_MAX_BYTES = 1 << 20 };

struct arena_chunk {
  struct arena_chunk *previous;
  char bytes[];
};

static bool arena_grow(struct arena *arena, size_t size) {
  size_t capacity = arena->capacity < CHUNK_MAX_BYTES / 2 ? arena->capacity * 2 : CHUNK_MAX_BYTES;
  if (capacity < CHUNK_MIN_BYTES)
    capacity = CHUNK_MIN_BYTES;
  if (capacity < size)
    capacity = size;
  struct arena_chunk *chunk = memory_alloc(sizeof(*chunk) + capacity);
  if (chunk == NULL)
    return false;
  chunk->previous = arena->chunk;
  *arena = (struct arena){.chunk = chunk, .capacity = capacity};
  return true;
}

void *arena_alloc(struct arena *arena, size_t size) {
  if (size > PTRDIFF_MAX)
    return NULL;
  size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
  if ((arena->chunk == NULL || arena->capacity - arena->used < size) && !arena_grow(arena, size))
    return NULL;
  void *block = arena->chunk->bytes + arena->used;
  arena->used += size;
  return block;
}

char *arena_copy_text(struct arena *arena, const char *text, size_t length) {
  char *copy = length < SIZE_MAX ? arena_alloc(arena, length + 1) : NULL;
  if (copy != NULL && length > 0)
    memcpy(copy, text, length);
  return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *text = length >= 0 ? arena_alloc(arena, (size_t)length + 1) : NULL;
  if (text != NULL) {
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
  }
  return text;
}

void arena_free(struct arena *arena) {
  for (struct arena_chunk *chunk = arena->chunk, *previous; chunk != NULL; chunk = previous) {
    previous = chunk->previous;
    memory_free(chunk);
  }
  *arena = (struct arena){0};
}
