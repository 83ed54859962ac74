/* The spans that the host's threads mark.
 *
 * Each thread keeps a stack of its open spans, and sends a span as it ends, by the ways that
 * samples take. A flood of brief spans would drown those, so past a budget the thread only counts
 * them, by name and length, and sends the counts ten times a second. */
#ifndef CPUPROF_SOURCE_SPANS_SPANS_H
#define CPUPROF_SOURCE_SPANS_SPANS_H

#include "process/self.h"
#include "signal/record.h"
#include "signal/span_record.h"

enum { SPANS_MAX_DEPTH = 32 };

void spans_push(const char *name);
void spans_pop(void);

/* While nothing keeps time, these two only count. */
static inline void spans_begin(const char *name) {
  self.span_depth++;
  if (atomic_load_explicit(&recorder.wants_times, memory_order_relaxed))
    spans_push(name);
}

/* False if the thread has no open span. */
static inline bool spans_end(void) {
  if (self.span_depth == 0)
    return false;
  if (self.spans != NULL)
    spans_pop();
  self.span_depth--;
  return true;
}

/* ---- On the collector. `take` runs under threads_lock. ---- */

typedef void span_taker(const struct span_record *span, void *context);

/* Takes the counts that threads have not sent yet. */
void spans_take_counts(span_taker *take, void *context);
/* Shows each open span as if it ended now. */
void spans_show_open(span_taker *take, void *context);

/* Why some spans have been left out since the last call, or NULL. Call it until then. */
const char *spans_take_trouble(void);

/* Whether any thread has marked a span while time was kept. Safe in any context. */
bool spans_are_used(void);

/* Sends a span to the channel's reader, and gives that a moment if it is behind. */
void spans_tell_reader(const struct span_record *span, void *unused);

/* A step in the table of process/lifecycle.c. A forked child's open spans begin again. */
void spans_reset(void);

#endif
