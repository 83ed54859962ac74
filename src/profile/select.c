/* Cuts a profile down to what happened in a range of time, or inside some spans. */
#include "profile/timeline.h"

#include "base/memory.h"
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

/* Leaves an event the part `inside_ns` of its spread, which lies within `range`. */
static void event_cut(struct profile *profile, size_t index, int64_t inside_ns,
                      struct time_range range) {
  struct event *event = &profile->timeline.events.items[index];
  const int64_t whole_ns = MAX(event->spread_ns, 1);
  if (inside_ns == whole_ns)
    return;
  int64_t *values = timeline_values(profile, index);
  for (uint32_t type = 0; type < profile->type_count; type++)
    values[type] =
        inside_ns == 0
            ? 0
            : (int64_t)(((__int128_t)values[type] * inside_ns + whole_ns / 2) / whole_ns);
  if (inside_ns > 0) {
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

void timeline_keep_range(struct profile *profile, struct time_range range) {
  struct timeline *timeline = &profile->timeline;
  for (size_t i = 0; i < timeline->events.count; i++)
    event_cut(profile, i, overlap_ns(&timeline->events.items[i], range), range);
  sum_events(profile);
  size_t kept = 0;
  for (size_t i = 0; i < timeline->spans.count; i++)
    if (timeline->spans.items[i].end_ns >= range.begin_ns &&
        timeline->spans.items[i].begin_ns < range.end_ns)
      timeline->spans.items[kept++] = timeline->spans.items[i];
  timeline->spans.count = kept;

  int64_t end_ns = profile->time_ns;
  add_saturating(&end_ns, profile->duration_ns);
  end_ns = MIN(end_ns, range.end_ns);
  profile->time_ns = MAX(profile->time_ns, range.begin_ns);
  profile->duration_ns = end_ns > profile->time_ns ? end_ns - profile->time_ns : 0;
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

/* How many of the stretches are of an earlier thread, or of this one and begin by `time_ns`. */
static size_t stretches_up_to(const struct stretch *stretches, size_t count, uint64_t thread,
                              int64_t time_ns) {
  const struct stretch wanted = {thread, {time_ns, time_ns}};
  size_t low = 0, high = count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (compare_stretches(&stretches[middle], &wanted, NULL) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void event_keep_inside(struct profile *profile, size_t index,
                              const struct stretch *stretches, size_t count) {
  const struct event *event = &profile->timeline.events.items[index];
  const uint64_t thread =
      timeline_thread(profile, profile->samples.items[event->sample].label_set, event->tid);
  struct time_range extent = {INT64_MAX, 0};
  int64_t inside_ns = 0;
  for (size_t i = stretches_up_to(stretches, count, thread, event->end_ns);
       i-- > 0 && stretches[i].thread == thread &&
       stretches[i].range.end_ns > event->end_ns - event->spread_ns;) {
    inside_ns += overlap_ns(event, stretches[i].range);
    extent = (struct time_range){stretches[i].range.begin_ns,
                                 MAX(extent.end_ns, stretches[i].range.end_ns)};
  }
  event_cut(profile, index, inside_ns, extent);
}

int timeline_keep_inside(struct profile *profile, const bool *wanted) {
  const struct timeline *timeline = &profile->timeline;
  struct stretch *stretches = memory_alloc(timeline->spans.count * sizeof *stretches);
  if (stretches == NULL)
    return -ENOMEM;
  size_t count = 0;
  for (size_t i = 0; i < timeline->spans.count; i++) {
    const struct timed_span *span = &timeline->spans.items[i];
    if (wanted[i])
      stretches[count++] = (struct stretch){timeline_thread(profile, span->label_set, span->tid),
                                            {span->begin_ns, span->end_ns}};
  }
  count = stretches_join(stretches, count);
  for (size_t i = 0; i < timeline->events.count; i++)
    event_keep_inside(profile, i, stretches, count);
  sum_events(profile);
  memory_free(stretches);
  return 0;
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
