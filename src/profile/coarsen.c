/* Makes room in a timeline: see timeline_coarsen. */
#include "profile/timeline.h"

#include "base/memory.h"
#include "profile/quality.h"
#include "profile/table.h"

#include <sys/param.h>

static const char WITHIN_THREADS[] =
    QUALITY_LESS_DETAIL "times are coarser to save memory, as at a lower rate; totals are exact";
static const char ACROSS_THREADS[] = QUALITY_LESS_DETAIL
    "times were merged across threads to save memory, so one thread's rest on fewer samples";
static const char SPANS_MERGED[] = QUALITY_LESS_DETAIL
    "brief spans were merged to save memory; their counts are exact, and their lengths within 3%";

enum { SPAN_CLASS_BITS = 5 };
/* Merging within threads gives up once an event would stand for this many times the mean. */
enum { LIGHT_MOST_MEANS = 16 };

struct coarsening {
  struct profile *profile;
  uint32_t *order; /* the events by sample, then perhaps by thread, then by time */
  bool mixes_threads;
  uint64_t seed;
};

static size_t events_size(size_t count, size_t frames) {
  return MAX(count, frames / TIMELINE_FRAMES_PER_EVENT);
}

size_t timeline_size(const struct profile *profile) {
  const struct timeline *timeline = &profile->timeline;
  return events_size(timeline->events.count, timeline->frames) +
         timeline->spans.count * TIMELINE_EVENTS_PER_SPAN;
}

static const struct event *event_at(const struct coarsening *coarsening, size_t place) {
  return &coarsening->profile->timeline.events.items[coarsening->order[place]];
}

static int64_t value_at(const struct coarsening *coarsening, size_t place) {
  const struct profile *profile = coarsening->profile;
  return MAX(timeline_values(profile, coarsening->order[place])[profile->default_type], 0);
}

static int compare_groups(const struct coarsening *coarsening, const struct event *a,
                          const struct event *b) {
  return COMPARE(a->sample, b->sample) ?: coarsening->mixes_threads ? 0 : COMPARE(a->tid, b->tid);
}

static int compare_events(const void *left, const void *right, void *context) {
  const struct coarsening *coarsening = context;
  const struct event *events = coarsening->profile->timeline.events.items;
  const struct event *a = &events[*(const uint32_t *)left], *b = &events[*(const uint32_t *)right];
  return compare_groups(coarsening, a, b) ?: COMPARE(a->end_ns, b->end_ns);
}

static void move_values(struct coarsening *coarsening, size_t from, size_t to) {
  const struct profile *profile = coarsening->profile;
  int64_t *given = timeline_values(profile, coarsening->order[from]);
  for (uint32_t type = 0; type < profile->type_count; type++) {
    add_saturating(&timeline_values(profile, coarsening->order[to])[type], given[type]);
    given[type] = 0;
  }
}

/* A long wait comes in pieces that touch. To join them loses nothing. */
static void join_waits(struct coarsening *coarsening) {
  struct timeline *timeline = &coarsening->profile->timeline;
  for (size_t i = 1; i < timeline->events.count; i++) {
    const struct event *before = event_at(coarsening, i - 1);
    struct event *event = &timeline->events.items[coarsening->order[i]];
    if (before->sample == event->sample && before->tid == event->tid && before->spread_ns > 0 &&
        event->spread_ns > 0 && before->end_ns == event->end_ns - event->spread_ns) {
      event->spread_ns += before->spread_ns;
      move_values(coarsening, i - 1, i);
    }
  }
}

/* The place after the events from `first` on that are merged, which together stay within `most`. */
static size_t run_end(const struct coarsening *coarsening, size_t first, int64_t most) {
  int64_t room = most - value_at(coarsening, first);
  size_t end = first + 1;
  for (; end < coarsening->profile->timeline.events.count && value_at(coarsening, end) <= room &&
         compare_groups(coarsening, event_at(coarsening, first), event_at(coarsening, end)) == 0;
       end++)
    room -= value_at(coarsening, end);
  return end;
}

static size_t size_if_merged(const struct coarsening *coarsening, int64_t most) {
  const struct profile *profile = coarsening->profile;
  size_t count = 0, frames = 0;
  for (size_t i = 0; i < profile->timeline.events.count; i = run_end(coarsening, i, most)) {
    count++;
    frames += profile->samples.items[event_at(coarsening, i)->sample].depth;
  }
  return events_size(count, frames);
}

static void merge_runs(struct coarsening *coarsening, int64_t most) {
  for (size_t first = 0, end; first < coarsening->profile->timeline.events.count; first = end) {
    end = run_end(coarsening, first, most);
    size_t heir = first;
    for (size_t i = first + 1; i < end; i++) {
      const uint64_t sum = (uint64_t)value_at(coarsening, heir) + (uint64_t)value_at(coarsening, i);
      const uint64_t drawn =
          (uint64_t)((__uint128_t)hash_word(hash_word(++coarsening->seed)) * sum >> 64);
      if (drawn < (uint64_t)value_at(coarsening, i)) {
        move_values(coarsening, heir, i);
        heir = i;
      } else {
        move_values(coarsening, i, heir);
      }
    }
  }
}

/* Raises what an event may stand for until the size falls to `wanted`. Returns that value, or 0 if
 * no fair one is enough. Heavy events, such as long waits, are no measure of what is fair. */
static int64_t choose_most(const struct coarsening *coarsening, size_t wanted) {
  const struct profile *profile = coarsening->profile;
  int64_t sum = 0, least = INT64_MAX / 4;
  for (size_t i = 0; i < profile->timeline.events.count; i++) {
    add_saturating(&sum, value_at(coarsening, i));
    least = MIN(least, value_at(coarsening, i) ?: least);
  }
  const int64_t mean = sum / MAX((int64_t)profile->timeline.events.count, 1);
  const int64_t limit = MIN(mean, INT64_MAX / 2 / LIGHT_MOST_MEANS) * LIGHT_MOST_MEANS;
  for (int64_t most = MAX(least, MIN(profile->period, mean)); most <= limit; most += most / 2 + 1)
    if (size_if_merged(coarsening, most) <= wanted)
      return most;
  return 0;
}

static void sort_events(struct coarsening *coarsening) {
  const size_t count = coarsening->profile->timeline.events.count;
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && event_at(coarsening, end)->sample == event_at(coarsening, first)->sample)
      end++;
    array_sort(coarsening->order + first, end - first, sizeof(uint32_t), compare_events,
               coarsening);
  }
}

static int coarsen_events(struct profile *profile, uint64_t seed) {
  const struct timeline *timeline = &profile->timeline;
  const size_t wanted = events_size(timeline->events.count, timeline->frames) / 3 * 2;
  struct coarsening coarsening = {profile, timeline_by_sample(profile, 0), false, seed};
  if (coarsening.order == NULL)
    return -ENOMEM;
  sort_events(&coarsening);
  join_waits(&coarsening);
  int64_t most = size_if_merged(&coarsening, 0) <= wanted ? -1 : choose_most(&coarsening, wanted);
  if (most == 0) {
    coarsening.mixes_threads = true;
    sort_events(&coarsening);
    most = choose_most(&coarsening, wanted);
  }
  int result = 0;
  if (most > 0)
    result = profile_add_comment(profile, "%s",
                                 coarsening.mixes_threads ? ACROSS_THREADS : WITHIN_THREADS);
  if (most > 0 && result >= 0)
    merge_runs(&coarsening, most);
  memory_free(coarsening.order);
  timeline_drop_empty_events(profile);
  return MIN(result, 0);
}

static uint32_t class_of(const struct timed_span *span) {
  return span_class(span_length_ns(span), SPAN_CLASS_BITS);
}

static int compare_span_groups(const struct timed_span *a, const struct timed_span *b) {
  return COMPARE(class_of(a), class_of(b))
             ?: COMPARE(a->name, b->name) ?: COMPARE(a->is_open, b->is_open);
}

/* The shortest classes first, and in each group the longest first. */
static int compare_spans(const void *left, const void *right, void *context) {
  (void)context;
  const struct timed_span *a = left, *b = right;
  return compare_span_groups(a, b) ?: COMPARE(span_length_ns(b), span_length_ns(a));
}

static int coarsen_spans(struct profile *profile) {
  struct timed_span *spans = profile->timeline.spans.items;
  const size_t count = profile->timeline.spans.count;
  const int result = profile_add_comment(profile, "%s", SPANS_MERGED);
  if (result < 0)
    return result;
  array_sort(spans, count, sizeof *spans, compare_spans, NULL);
  size_t kept = 1;
  for (size_t i = 1; i < count; i++) {
    if (i - kept < count / 2 && compare_span_groups(&spans[kept - 1], &spans[i]) == 0)
      add_saturating(&spans[kept - 1].count, spans[i].count);
    else
      spans[kept++] = spans[i];
  }
  profile->timeline.spans.count = kept;
  profile->thinnings++;
  return 0;
}

/* The larger part gives way, so neither can crowd the other out. */
int timeline_coarsen(struct profile *profile, uint64_t seed) {
  const size_t size = timeline_size(profile);
  if (size == 0)
    return 0;
  return profile->timeline.spans.count * TIMELINE_EVENTS_PER_SPAN > size / 2
             ? coarsen_spans(profile)
             : coarsen_events(profile, seed);
}
