/* The sampled blocks that are in use, by address, and the filter in front of them.
 *
 * Writers exclude each other by a lock of the caller's. heap_live_may_hold takes none: `version` is
 * odd during a change, and a search that overlapped one answers "maybe". To keep that search safe,
 * outgrown tables and filters are never freed. In all they are smaller than the current ones. */
#ifndef CPUPROF_SOURCE_HEAP_HEAP_LIVE_H
#define CPUPROF_SOURCE_HEAP_HEAP_LIVE_H

#include "source/heap/heap_link.h"

/* Zero is empty. */
struct heap_live {
  _Atomic uint64_t version;
  _Atomic(struct heap_slots *) slots;
  struct heap_filter *filter; /* heap_live_add may replace it */
  size_t count;
};

/* The address is neither 0 nor in the table. False without memory. */
bool heap_live_add(struct heap_live *live, uintptr_t address, const struct heap_block *block);
bool heap_live_remove(struct heap_live *live, uintptr_t address, struct heap_block *block);
bool heap_live_may_hold(const struct heap_live *live, uintptr_t address);

#endif
