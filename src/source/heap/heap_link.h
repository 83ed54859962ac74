/* What libcpuprof-heap.so, which wraps the allocator, shares with libcpuprof, which records. */
#ifndef CPUPROF_SOURCE_HEAP_HEAP_LINK_H
#define CPUPROF_SOURCE_HEAP_HEAP_LINK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The number changes with anything in this file, so that two releases never meet. */
#define HEAP_LINK cpuprof_heap_link_1
#define HEAP_LINK_NAME "cpuprof_heap_link_1"

/* A sampled block that is in use. */
struct heap_block {
  struct site *site;
  size_t size;
  double objects; /* how many blocks it stands for */
};

/* How many sampled blocks have each hash. Counts are relaxed: whoever frees a block has already
 * synchronized with the thread that allocated it. A filter is never freed. */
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

  /* An allocation is sampled if it brings its thread's bytes up to this many. */
  uint64_t (*draw_gap)(uint64_t rate);
  void (*record)(uintptr_t address, size_t size, uint64_t rate, const void *caller);

  /* Comes before the real free, after which the address may be another thread's. If it returns
   * true and the block turns out to live on, `restore` takes *block back. */
  bool (*forget)(uintptr_t address, struct heap_block *block);
  void (*restore)(uintptr_t address, const struct heap_block *block);
};

#endif
