/* Cuts a profile down to what happened in a range of time, or inside some spans. */
#include "profile/timeline.h"

#include "base/memory.h"
#include "profile/merge.h"
#include "profile/quality.h"
#include "profile/table.h"

#include <sys/param.h>

/* How much of an event's spread lies in a range. An event without one counts as 1 long. */
static int64_t overlap_ns(const struct event *event, struct time_range range) {
  if (event->spread_ns == 0)
    return event->end_ns >= range.begin_ns && event->end_ns < range.end_ns;
  const int64_t begin_ns = MAX(event->end_ns - event->spread_ns, range.begin_ns);
  const int64_t end_ns = MIN(event->end_ns, range.end_ns);
  return end_ns > begin_ns ? end_ns - begin_ns : 0;
}

/* The share of a value that fell in `inside_ns` of an event's spread. */
static int64_t share_of(int64_t value, const struct event *event, int64_t inside_ns) {
  const int64_t whole_ns = MAX(event->spread_ns, 1);
  if (inside_ns == 0 || inside_ns == whole_ns)
    return inside_ns == 0 ? 0 : value;
  return (int64_t)(((__int128_t)value * inside_ns + whole_ns / 2) / whole_ns);
}

/* Leaves an event the part `inside_ns` of its spread, which lies within `range`. */
static void event_cut(struct profile *profile, size_t index, int64_t inside_ns,
                      struct time_range range) {
  struct event *event = &profile->timeline.events.items[index];
  int64_t *values = timeline_values(profile, index);
  for (uint32_t type = 0; type < profile->type_count; type++)
    values[type] = share_of(values[type], event, inside_ns);
  if (inside_ns > 0 && event->spread_ns > 0) {
    event->spread_ns = overlap_ns(event, range);
    event->end_ns = MIN(event->end_ns, range.end_ns);
  }
}

static void sum_events(struct profile *profile) {
  timeline_drop_empty_events(profile);
  for (size_t i = 0; i < profile->values.count; i++)
    profile->values.items[i] = 0;
  for (size_t i = 0; i < profile->timeline.events.count; i++) {
    int64_t *sums = profile_values(profile, profile->timeline.events.items[i].sample);
    for (uint32_t type = 0; type < profile->type_count; type++)
      add_saturating(&sums[type], timeline_values(profile, i)[type]);
  }
}

void timeline_keep_spans(struct profile *profile,
                         bool (*is_wanted)(const struct timed_span *span, const void *context),
                         const void *context) {
  struct timeline *timeline = &profile->timeline;
  size_t kept = 0;
  for (size_t i = 0; i < timeline->spans.count; i++)
    if (is_wanted(&timeline->spans.items[i], context))
      timeline->spans.items[kept++] = timeline->spans.items[i];
  timeline->spans.count = kept;
}

struct time_range timeline_extent(const struct profile *profile) {
  struct time_range extent = {profile->time_ns ?: INT64_MAX, profile->time_ns};
  add_saturating(&extent.end_ns, profile->duration_ns);
  for (size_t i = 0; i < profile->timeline.events.count; i++) {
    const struct event *event = &profile->timeline.events.items[i];
    extent.end_ns = MAX(extent.end_ns, event->end_ns + (event->end_ns < INT64_MAX));
    if (profile->time_ns == 0)
      extent.begin_ns = MIN(extent.begin_ns, event->end_ns - event->spread_ns);
  }
  extent.begin_ns = MAX(MIN(extent.begin_ns, extent.end_ns), 0);
  extent.end_ns = MAX(extent.begin_ns, extent.end_ns);
  return extent;
}

static bool overlaps(const struct timed_span *span, const void *context) {
  const struct time_range *range = context;
  return span->end_ns >= range->begin_ns && span->begin_ns < range->end_ns;
}

int timeline_cut(struct profile **profile, struct time_range range) {
  struct profile *whole = *profile;
  const struct time_range extent = timeline_extent(whole);
  for (size_t i = 0; i < whole->timeline.events.count; i++)
    event_cut(whole, i, overlap_ns(&whole->timeline.events.items[i], range), range);
  sum_events(whole);
  timeline_keep_spans(whole, overlaps, &range);
  const int64_t begin_ns = MIN(MAX(extent.begin_ns, range.begin_ns), extent.end_ns);
  whole->time_ns = whole->time_ns != 0 ? begin_ns : 0; /* one without a date stays so */
  whole->duration_ns = MAX(MIN(extent.end_ns, range.end_ns) - begin_ns, 0);
  *profile = profile_without_empty_samples(whole);
  profile_free(whole);
  return *profile != NULL ? quality_recount(*profile) : -ENOMEM;
}

void timeline_keep_threads(struct profile *profile,
                           bool (*is_wanted)(int32_t tid, const void *context),
                           const void *context) {
  struct timeline *timeline = &profile->timeline;
  size_t kept = 0;
  for (size_t i = 0; i < timeline->spans.count; i++)
    if (is_wanted(timeline->spans.items[i].tid, context))
      timeline->spans.items[kept++] = timeline->spans.items[i];
  timeline->spans.count = kept;
  for (size_t i = 0; i < timeline->events.count; i++)
    if (!is_wanted(timeline->events.items[i].tid, context))
      event_cut(profile, i, 0, (struct time_range){0, 0});
  sum_events(profile);
}

uint64_t timeline_thread(const struct profile *profile, uint32_t label_set, int32_t tid) {
  const struct label_set set = profile->label_sets.items[label_set];
  uint64_t pid = 0;
  for (uint32_t i = 0; i < set.count; i++) {
    const struct label *label = &profile->labels.items[set.first + i];
    if (strcmp(profile_string(profile, label->key), PROFILE_LABEL_PID) == 0)
      pid = label->text;
  }
  return pid << 32 | (uint32_t)tid;
}

/* A time in which a thread was inside wanted spans. */
struct stretch {
  uint64_t thread;
  struct time_range range;
};

static int compare_stretches(const void *left, const void *right, void *context) {
  (void)context;
  const struct stretch *a = left, *b = right;
  return COMPARE(a->thread, b->thread) ?: COMPARE(a->range.begin_ns, b->range.begin_ns);
}

/* Sorts them, and joins those that overlap. Returns how many are left. */
static size_t stretches_join(struct stretch *stretches, size_t count) {
  array_sort(stretches, count, sizeof *stretches, compare_stretches, NULL);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    struct stretch *last = kept > 0 ? &stretches[kept - 1] : NULL;
    if (last != NULL && last->thread == stretches[i].thread &&
        stretches[i].range.begin_ns <= last->range.end_ns)
      last->range.end_ns = MAX(last->range.end_ns, stretches[i].range.end_ns);
    else
      stretches[kept++] = stretches[i];
  }
  return kept;
}

struct stretches {
  struct stretch *items;
  size_t count;
  uint64_t *threads; /* by label set: timeline_thread without a tid. It is in the same block */
};

static bool stretches_find(const struct profile *profile, const bool *wanted,
                           struct stretches *out) {
  const struct timeline *timeline = &profile->timeline;
  *out = (struct stretches){memory_alloc(timeline->spans.count * sizeof(struct stretch) +
                                         profile->label_sets.count * sizeof(uint64_t)),
                            0, NULL};
  if (out->items == NULL)
    return false;
  out->threads = (uint64_t *)(out->items + timeline->spans.count);
  for (uint32_t i = 0; i < profile->label_sets.count; i++)
    out->threads[i] = timeline_thread(profile, i, 0);
  for (size_t i = 0; i < timeline->spans.count; i++) {
    const struct timed_span *span = &timeline->spans.items[i];
    if (wanted[i])
      out->items[out->count++] = (struct stretch){
          out->threads[span->label_set] | (uint32_t)span->tid, {span->begin_ns, span->end_ns}};
  }
  out->count = stretches_join(out->items, out->count);
  return true;
}

/* As overlap_ns. Sets *extent to reach over the stretches that the event meets. */
static int64_t inside_ns(const struct profile *profile, const struct event *event,
                         const struct stretches *stretches, struct time_range *extent) {
  const struct stretch wanted = {
      stretches->threads[profile->samples.items[event->sample].label_set] | (uint32_t)event->tid,
      {event->end_ns, event->end_ns}};
  int64_t sum_ns = 0;
  *extent = (struct time_range){INT64_MAX, 0};
  for (size_t i = array_count_not_after(stretches->items, stretches->count, sizeof wanted, &wanted,
                                        compare_stretches);
       i-- > 0;) {
    const struct stretch *stretch = &stretches->items[i];
    if (stretch->thread != wanted.thread ||
        stretch->range.end_ns <= event->end_ns - event->spread_ns)
      break;
    sum_ns += overlap_ns(event, stretch->range);
    *extent =
        (struct time_range){stretch->range.begin_ns, MAX(extent->end_ns, stretch->range.end_ns)};
  }
  return sum_ns;
}

int timeline_keep_inside(struct profile *profile, const bool *wanted) {
  struct stretches stretches;
  if (!stretches_find(profile, wanted, &stretches))
    return -ENOMEM;
  for (size_t i = 0; i < profile->timeline.events.count; i++) {
    struct time_range extent;
    const int64_t part_ns =
        inside_ns(profile, &profile->timeline.events.items[i], &stretches, &extent);
    event_cut(profile, i, part_ns, extent);
  }
  sum_events(profile);
  memory_free(stretches.items);
  return 0;
}

int64_t *timeline_sum_inside(const struct profile *profile, const bool *wanted) {
  struct stretches stretches;
  int64_t *sums = stretches_find(profile, wanted, &stretches)
                      ? memory_alloc(profile->values.count * sizeof *sums)
                      : NULL;
  for (size_t i = 0; sums != NULL && i < profile->timeline.events.count; i++) {
    const struct event *event = &profile->timeline.events.items[i];
    const int64_t part_ns = inside_ns(profile, event, &stretches, &(struct time_range){0, 0});
    for (uint32_t type = 0; part_ns > 0 && type < profile->type_count; type++)
      add_saturating(&sums[(size_t)event->sample * profile->type_count + type],
                     share_of(timeline_values(profile, i)[type], event, part_ns));
  }
  memory_free(stretches.items);
  return sums;
}

static int compare_identities(const struct timed_span *a, const struct timed_span *b) {
  return COMPARE(a->begin_ns, b->begin_ns) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->name, b->name);
}

static int compare_forms(const void *left, const void *right, void *context) {
  (void)context;
  const struct timed_span *a = left, *b = right;
  return compare_identities(a, b) ?: COMPARE(a->is_open, b->is_open) ?: COMPARE(b->end_ns, a->end_ns);
}

void timeline_drop_repeated_spans(struct profile *profile) {
  struct timed_span *spans = profile->timeline.spans.items;
  array_sort(spans, profile->timeline.spans.count, sizeof *spans, compare_forms, NULL);
  size_t kept = 0;
  for (size_t i = 0; i < profile->timeline.spans.count; i++)
    if (kept == 0 || !spans[i].is_open || compare_identities(&spans[kept - 1], &spans[i]) != 0)
      spans[kept++] = spans[i];
  profile->timeline.spans.count = kept;
}
