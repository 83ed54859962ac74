/* What libcpuprof-heap.so, which wraps the allocator, shares with libcpuprof, which counts. */
#ifndef CPUPROF_SOURCE_HEAP_HEAP_LINK_H
#define CPUPROF_SOURCE_HEAP_HEAP_LINK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Raise the number at any change to this file, so that libraries of two releases do not pair up. */
#define HEAP_LINK cpuprof_heap_link_1
#define HEAP_LINK_NAME "cpuprof_heap_link_1"

/* A sampled block that is in use. */
struct heap_block {
  struct site *site;
  size_t size;
  double objects; /* how many blocks it stands for */
};

/* A counting filter: how many sampled blocks have each hash. It is never freed. Counts are relaxed:
 * whoever frees a block has already synchronized with the thread that allocated it. */
struct heap_filter {
  unsigned shift;
  _Atomic uint8_t counts[];
};

static inline uint64_t heap_hash(uintptr_t address) { return address * 0x9e3779b97f4a7c15U; }

/* The hooks keep errno, and are set before the first store (release) of a rate or a filter. */
struct heap_link {
  _Atomic uint64_t rate;
  _Atomic(struct heap_filter *) filter; /* NULL until a block is sampled */

  /* Whether the program's malloc leads to the wrapper. The wrappers' library provides this one. */
  bool (*is_reached)(void);

  /* Draws the number of bytes that a thread allocates until its next sample. */
  uint64_t (*draw_gap)(uint64_t rate);
  void (*record)(uintptr_t address, size_t size, uint64_t rate, const void *caller);

  /* Call it before the real free, after which the address may be another thread's. If it returns
   * true and the block lives on, as when realloc fails, pass *block to `restore`. */
  bool (*forget)(uintptr_t address, struct heap_block *block);
  void (*restore)(uintptr_t address, const struct heap_block *block);
};

#endif
