#ifndef CPUPROF_COLLECT_COUNTED_H
#define CPUPROF_COLLECT_COUNTED_H
/* The profiles of the counting kinds: heap, blocking and thread creation. */

#include "collect/stack_table.h"
#include "profile/kind.h"

/* A heap site's values, which are the most that any kind has. */
enum { ALLOC_OBJECTS, ALLOC_SPACE, INUSE_OBJECTS, INUSE_SPACE, PEAK_SPACE, COUNTED_VALUES };
/* The tag of a blocking site is an enum wait_kind; others have 0. */
enum { COUNTED_TAGS = 6 };

/* What a heap site held at the maximum with the number `latest`: see source/heap/heap_peak.h. */
static inline double counted_peak(const double values[COUNTED_VALUES], uint64_t peak_number,
                                  uint64_t latest) {
  return values[peak_number == latest ? PEAK_SPACE : INUSE_SPACE];
}

/* An empty profile taken now. NULL without memory. */
struct profile *counted_begin(enum kind kind, uint64_t period);

/* Adds a site's values, rounded, unless all are 0. A stack without frames is shown as the frame
 * `stand_in`. Returns 0 or a negative errno value. */
int counted_add(struct stack_table *table, enum kind kind, uint8_t tag,
                const struct walked_stack *stack, const char *stand_in,
                const double values[COUNTED_VALUES]);

/* How a comment begins that names a library whose calls to the allocator are not seen. */
#define COUNTED_HEAP_GAP "the heap profile may miss the calls of "

#endif
