#include "collect/slow_filter.h"

#include "base/clock.h"
#include "base/memory.h"

/* The wall clock may report a wait long after it has ended. */
#define REMEMBERED_NS (5 * NS_PER_S)

static size_t bytes_of(const struct taken_sample *sample) {
  return sizeof *sample + sample->stack.depth * sizeof(uint64_t) + sample->labels.text_size;
}

bool slow_filter_hold(struct slow_filter *filter, const struct taken_sample *sample) {
  struct taken_sample *copy =
      filter->held_bytes < SLOW_FILTER_MAX_HELD_BYTES && ARRAY_RESERVE(&filter->held, 1)
          ? taken_sample_copy(sample)
          : NULL;
  if (copy == NULL)
    return false;
  filter->held.items[filter->held.count++] = copy;
  filter->held_bytes += bytes_of(copy);
  return true;
}

void slow_filter_note(struct slow_filter *filter, const struct span_record *span, bool has_ended) {
  if (span->is_outermost && (!has_ended || span->end_ns - span->begin_ns >= filter->least_ns))
    (void)ARRAY_PUSH(&filter->spans,
                     (struct noted_span){span->begin_ns, span->end_ns, span->tid, !has_ended});
}

/* Of two forms of one span, the one that has ended comes last. */
static int compare_spans(const void *left, const void *right, void *context) {
  (void)context;
  const struct noted_span *a = left, *b = right;
  return COMPARE(a->tid, b->tid)
             ?: COMPARE(a->begin_ns, b->begin_ns) ?: COMPARE(b->is_open, a->is_open);
}

/* A wait lies wholly in one span, and its first moment is the surest. */
static int64_t moment_of(const struct taken_sample *sample) {
  return sample->time_ns - sample->spread_ns;
}

static const struct noted_span *span_around(const struct slow_filter *filter,
                                            const struct taken_sample *sample) {
  const struct noted_span wanted = {.begin_ns = moment_of(sample), .tid = sample->tid};
  const size_t before = array_count_not_after(filter->spans.items, filter->spans.count,
                                              sizeof wanted, &wanted, compare_spans);
  const struct noted_span *span = before > 0 ? &filter->spans.items[before - 1] : NULL;
  return span != NULL && span->tid == sample->tid &&
                 (span->is_open || wanted.begin_ns < span->end_ns)
             ? span
             : NULL;
}

static void forget_spans(struct slow_filter *filter, int64_t now_ns) {
  const int64_t age_ns = filter->spans.count < SLOW_FILTER_MAX_SPANS ? REMEMBERED_NS : NS_PER_S / 4;
  size_t kept = 0;
  for (size_t i = 0; i < filter->spans.count; i++)
    if (!filter->spans.items[i].is_open && filter->spans.items[i].end_ns > now_ns - age_ns)
      filter->spans.items[kept++] = filter->spans.items[i];
  filter->spans.count = kept;
}

void slow_filter_judge(struct slow_filter *filter, int64_t noted_ns,
                       void (*keep)(const struct taken_sample *sample, void *context),
                       void *context) {
  size_t left = 0;
  if (filter->held.count > 0)
    array_sort(filter->spans.items, filter->spans.count, sizeof(struct noted_span), compare_spans,
               NULL);
  for (size_t i = 0; i < filter->held.count; i++) {
    struct taken_sample *sample = filter->held.items[i];
    const struct noted_span *span = span_around(filter, sample);
    if (moment_of(sample) >= noted_ns ||
        (span != NULL && span->end_ns - span->begin_ns < filter->least_ns)) {
      filter->held.items[left++] = sample;
      continue;
    }
    if (span != NULL)
      keep(sample, context);
    filter->held_bytes -= bytes_of(sample);
    memory_free(sample);
  }
  filter->held.count = left;
  forget_spans(filter, noted_ns);
}

void slow_filter_free(struct slow_filter *filter) {
  for (size_t i = 0; i < filter->held.count; i++)
    memory_free(filter->held.items[i]);
  memory_free((void *)filter->held.items);
  memory_free(filter->spans.items);
  *filter = (struct slow_filter){.least_ns = filter->least_ns};
}
