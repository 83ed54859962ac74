/* Holds samples back until it is known whether they fell inside a slow span.
 *
 * Spans nest, so a sample is in a slow one just if the outermost around it is slow. To judge, first
 * note every open span, then take in all the spans that have ended, and then call
 * slow_filter_judge. A thread sends a span before it stops showing it as open, so none is missed.
 */
#ifndef CPUPROF_COLLECT_SLOW_FILTER_H
#define CPUPROF_COLLECT_SLOW_FILTER_H

#include "collect/taken_sample.h"
#include "signal/span_record.h"

enum { SLOW_FILTER_MAX_HELD_BYTES = 16 << 20, SLOW_FILTER_MAX_SPANS = 1 << 16 };

struct noted_span {
  int64_t begin_ns, end_ns;
  int tid;
  bool is_open;
};

/* Set `least_ns`, and leave the rest zero. */
struct slow_filter {
  int64_t least_ns;
  ARRAY(struct taken_sample *) held;
  size_t held_bytes;
  ARRAY(struct noted_span) spans;
};

/* False if there is no room. */
bool slow_filter_hold(struct slow_filter *filter, const struct taken_sample *sample);

/* An open span counts as that until the next judgement. `has_ended` is true of one that never will.
 */
void slow_filter_note(struct slow_filter *filter, const struct span_record *span, bool has_ended);

/* Gives `keep` the samples from before `noted_ns`, when the open spans were noted, that are in slow
 * spans. It forgets those that cannot be. */
void slow_filter_judge(struct slow_filter *filter, int64_t noted_ns,
                       void (*keep)(const struct taken_sample *sample, void *context),
                       void *context);

void slow_filter_free(struct slow_filter *filter);

#endif
