/* Counts one thread's spans by name and length, in fixed memory. Spans whose lengths differ by less
 * than an eighth are counted together, and the longest stands for them. */
#ifndef CPUPROF_SOURCE_SPANS_TALLY_H
#define CPUPROF_SOURCE_SPANS_TALLY_H

#include "signal/span_record.h"

/* Is given a span with its count. False leaves that in the tally. */
typedef bool tally_taker(const struct span_record *span, void *context);

/* One block from memory_alloc, or NULL. It keeps errno. */
struct tally *tally_create(void);

/* May offer another count to `take`, to make room. False if the span could not be counted. */
bool tally_add(struct tally *tally, const struct span_record *span, tally_taker *take,
               void *context);

/* Offers every count. NULL is allowed. */
void tally_empty(struct tally *tally, tally_taker *take, void *context);

#endif
