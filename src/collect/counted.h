#ifndef CPUPROF_COLLECT_COUNTED_H
#define CPUPROF_COLLECT_COUNTED_H
/* The profiles of the counting kinds: heap, blocking, lock holders and thread creation. */

#include "collect/stack_table.h"
#include "profile/kind.h"

/* A heap site's values, which are the most that any kind has. */
enum { ALLOC_OBJECTS, ALLOC_SPACE, INUSE_OBJECTS, INUSE_SPACE, PEAK_SPACE, COUNTED_VALUES };

/* What is known of a lock's holder. All but the first have a named frame in place of a stack. */
enum holder_sort {
  HOLDER_SEEN,
  HOLDER_UNKNOWN,
  HOLDER_NOT_RELEASED,
  HOLDER_ANY_PROCESS,
  HOLDER_SORTS
};

/* The tag of a blocking site is an enum wait_kind. That of a holder is its sort times
 * HOLDER_LOCK_KINDS, plus that kind. Others have 0. */
enum {
  COUNTED_WAIT_KINDS = 6,
  HOLDER_LOCK_KINDS = 2,
  COUNTED_TAGS = HOLDER_SORTS * HOLDER_LOCK_KINDS
};

/* What a heap site held at the maximum with the number `latest`: see source/heap/heap_peak.h. */
static inline double counted_peak(const double values[COUNTED_VALUES], uint64_t peak_number,
                                  uint64_t latest) {
  return values[peak_number == latest ? PEAK_SPACE : INUSE_SPACE];
}

/* An empty profile taken now. NULL without memory. */
struct profile *counted_begin(enum kind kind, uint64_t period);

/* Adds a site's values, rounded, unless all are 0. A stack without frames is shown as the frame
 * `stand_in`, unless its tag has one. Returns 0 or a negative errno value. */
int counted_add(struct stack_table *table, enum kind kind, uint8_t tag,
                const struct walked_stack *stack, const char *stand_in,
                const double values[COUNTED_VALUES]);

/* How a comment begins that names a library whose calls to the allocator are not seen. */
#define COUNTED_HEAP_GAP "the heap profile may miss the calls of "

#endif
