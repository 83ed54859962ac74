/* Small blocks are cut from shared chunks, in four sizes to each power of two, and return to a
 * free list for their size. A large block is a mapping of its own, so it grows without a copy and
 * goes back to the kernel when freed. No page is touched before it is handed out. */
#include "base/memory.h"

#include "base/lock.h"
#include "base/sanitizer.h"
#include "base/syscall.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BLOCK_MAX_BYTES ((size_t)PTRDIFF_MAX / 2)

static struct lock heap_lock;

static __thread bool skips_masking __attribute__((tls_model("initial-exec")));

void memory_skip_masking(bool skips) { skips_masking = skips; }

void memory_lock(void) { lock_acquire(&heap_lock); }
void memory_unlock(void) { lock_release(&heap_lock); }

/* ThreadSanitizer does not see our mappings move, and would take their reuse for a race. */
#if SANITIZED

void *memory_alloc(size_t size) {
  return size > BLOCK_MAX_BYTES ? NULL : calloc(1, size > 0 ? size : 1);
}

void *memory_resize(void *block, size_t size) {
  return size > BLOCK_MAX_BYTES ? NULL : realloc(block, size > 0 ? size : 1);
}

void memory_free(void *block) { free(block); }

#else

enum {
  SMALL_MAX_BYTES = MEMORY_SMALL_MAX_BYTES,
  CLASS_COUNT = 40,
  CHUNK_BYTES = 512 << 10,
  PAGE_MIN_BYTES = 4096, /* the kernel rounds further where pages are larger */
};

struct header {
  _Alignas(16) size_t span; /* bytes, with this header */
  struct header *next_free;
};

/* All under heap_lock. */
static struct header *free_lists[CLASS_COUNT];
static char *chunk_next;
static size_t chunk_left;

/* Signals are blocked under the lock: see signals_block_all. */
static uint64_t heap_enter(void) {
  const uint64_t mask = skips_masking ? 0 : signals_block_all();
  memory_lock();
  return mask;
}

static void heap_leave(uint64_t mask) {
  memory_unlock();
  if (!skips_masking)
    signals_restore(mask);
}

/* System calls are made directly, since some allocators interpose mmap and its relatives. */
static void *pages_from_result(long result) {
  return result == -1 ? NULL : (void *)result; // NOLINT(performance-no-int-to-ptr)
}

static void *pages_map(size_t size) {
  return pages_from_result(syscall(SYS_mmap, NULL, size, (long)(PROT_READ | PROT_WRITE),
                                   (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L));
}

static size_t span_for(size_t size) {
  const size_t span = size + sizeof(struct header);
  size_t step = sizeof(struct header);
  if (span > SMALL_MAX_BYTES)
    step = PAGE_MIN_BYTES;
  else if (span > 128)
    step = (size_t)1 << (61 - __builtin_clzl(span - 1));
  return (span + step - 1) & ~(step - 1);
}

static struct header **free_list_for(size_t span) {
  if (span <= 128)
    return &free_lists[span / 16 - 1];
  const size_t step_bits = (size_t)(61 - __builtin_clzl(span - 1));
  return &free_lists[(step_bits - 4) * 4 + ((span - 1) >> step_bits)];
}

static struct header *chunk_cut(size_t span) {
  if (chunk_left < span) {
    char *chunk = pages_map(CHUNK_BYTES);
    if (chunk == NULL)
      return NULL;
    chunk_next = chunk;
    chunk_left = CHUNK_BYTES;
  }
  void *block = chunk_next;
  chunk_next += span;
  chunk_left -= span;
  return block;
}

static struct header *small_take(size_t span) {
  struct header **list = free_list_for(span);
  const uint64_t mask = heap_enter();
  struct header *header = *list;
  const bool reused = header != NULL;
  if (reused)
    *list = header->next_free;
  else
    header = chunk_cut(span);
  heap_leave(mask);
  if (reused)
    memset(header, 0, span);
  return header;
}

static void *block_take(size_t size) {
  if (size > BLOCK_MAX_BYTES)
    return NULL;
  const size_t span = span_for(size);
  struct header *header = span > SMALL_MAX_BYTES ? pages_map(span) : small_take(span);
  if (header == NULL)
    return NULL;
  header->span = span;
  return header + 1;
}

void *memory_alloc(size_t size) { return block_take(size); }

void *memory_resize(void *block, size_t size) {
  if (block == NULL)
    return block_take(size);
  if (size > BLOCK_MAX_BYTES)
    return NULL;
  struct header *header = (struct header *)block - 1;
  const size_t span = span_for(size);
  if (span == header->span)
    return block;
  if (span > SMALL_MAX_BYTES && header->span > SMALL_MAX_BYTES) {
    header =
        pages_from_result(syscall(SYS_mremap, header, header->span, span, (long)MREMAP_MAYMOVE));
    if (header == NULL)
      return NULL;
    header->span = span;
    return header + 1;
  }
  void *moved = block_take(size);
  if (moved != NULL) {
    memcpy(moved, block, (span < header->span ? span : header->span) - sizeof(*header));
    memory_free(block);
  }
  return moved;
}

void memory_free(void *block) {
  if (block == NULL)
    return;
  struct header *header = (struct header *)block - 1;
  if (header->span > SMALL_MAX_BYTES) {
    syscall(SYS_munmap, header, header->span);
    return;
  }
  struct header **list = free_list_for(header->span);
  const uint64_t mask = heap_enter();
  header->next_free = *list;
  *list = header;
  heap_leave(mask);
}

#endif
