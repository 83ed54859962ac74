/* The hot path of libcpuprof-heap.so. An allocation that is not sampled costs two comparisons and a
 * subtraction, and most frees one look at the filter; both then jump to the allocator. */
#ifndef CPUPROF_ENTRY_WRAPPERS_HEAP_WRAP_H
#define CPUPROF_ENTRY_WRAPPERS_HEAP_WRAP_H

#include "base/export.h"
#include "source/heap/heap_link.h"

#define CALLER __builtin_return_address(0)

#pragma GCC visibility push(hidden)

/* The real allocator's functions. A thread's first allocation takes the slow path and finds
 * them. */
extern struct allocator {
  void *(*malloc)(size_t);
  void (*free)(void *);
  void *(*calloc)(size_t, size_t);
  void *(*realloc)(void *, size_t);
  int (*posix_memalign)(void **, size_t, size_t);
  void *(*aligned_alloc)(size_t, size_t);
  void *(*memalign)(size_t, size_t);
  void *(*valloc)(size_t);
  void *(*pvalloc)(size_t);
} allocator;

/* False, with errno set, for a call that the search itself makes. */
bool allocator_find(void);

extern __thread struct countdown {
  uint64_t bytes; /* to the next sample */
  uint64_t rate;  /* at which they were drawn */
  unsigned search_depth;
} countdown __attribute__((tls_model("initial-exec")));

/* The exported HEAP_LINK, under a hidden name that is reached without the GOT. */
extern struct heap_link heap_link;

/* Called after an allocation that countdown_is_due picked. Returns its block, which may be NULL. */
void *countdown_finish(void *block, size_t size, const void *caller);

void *wrap_malloc_due(size_t size, const void *caller);
void wrap_free_filtered(void *block);
bool wrap_is_reached(void);

/* Around searches of ours that may fail: the loader's messages are neither counted nor left for the
 * program's dlerror. */
void wrap_search_begin(void);
void wrap_search_end(void);

#pragma GCC visibility pop

/* True if a sample is due or the rate has changed. Otherwise counts the bytes down. */
static inline bool countdown_is_due(size_t size) {
  const uint64_t rate = atomic_load_explicit(&heap_link.rate, memory_order_relaxed);
  if (__builtin_expect(size >= countdown.bytes || rate != countdown.rate, 0))
    return true;
  countdown.bytes -= size;
  return false;
}

static inline void *countdown_count(void *block, size_t size, const void *caller) {
  return countdown_is_due(size) ? countdown_finish(block, size, caller) : block;
}

static inline bool filter_may_hold(const void *block) {
  const struct heap_filter *filter = atomic_load_explicit(&heap_link.filter, memory_order_acquire);
  return filter != NULL &&
         __builtin_expect(
             atomic_load_explicit(&filter->counts[heap_hash((uintptr_t)block) >> filter->shift],
                                  memory_order_relaxed) != 0,
             0);
}

/* Whether the block was a sampled one. */
static inline bool wrap_forget(const void *block, struct heap_block *sample) {
  return filter_may_hold(block) && heap_link.forget((uintptr_t)block, sample);
}

static inline void *wrap_malloc(size_t size, const void *caller) {
  return countdown_is_due(size) ? wrap_malloc_due(size, caller) : allocator.malloc(size);
}

static inline void wrap_free(void *block) {
  if (filter_may_hold(block))
    wrap_free_filtered(block);
  else
    allocator.free(block);
}

#endif
