/* The tables of events and spans, and the orders in which they can be read. */
#include "profile/timeline.h"

#include "base/memory.h"
#include "profile/table.h"

const char *const timeline_keys[TIMELINE_KEYS] = {
    [TIMELINE_END] = "end_timestamp_ns",       [TIMELINE_SPREAD] = "spread_ns",
    [TIMELINE_TID] = PROFILE_LABEL_THREAD_ID,  [TIMELINE_SPAN] = "span_name",
    [TIMELINE_SPAN_LENGTH] = "span_length_ns", [TIMELINE_SPAN_COUNT] = "span_count",
    [TIMELINE_SPAN_OPEN] = "span_is_open"};

/* The first key goes in last, as it tells that all are there. */
int timeline_begin(struct profile *profile) {
  for (size_t i = TIMELINE_KEYS; !timeline_exists(profile) && i-- > 0;) {
    const int key = profile_add_string(profile, timeline_keys[i]);
    if (key < 0)
      return key;
    profile->timeline.keys[i] = (string_id)key;
  }
  return 0;
}

int timeline_add_event(struct profile *profile, const struct event *event, const int64_t *values) {
  struct timeline *timeline = &profile->timeline;
  if (table_overflows(timeline->events.count, 1))
    return -E2BIG;
  if (timeline_begin(profile) < 0 || !ARRAY_RESERVE(&timeline->values, profile->type_count) ||
      !ARRAY_PUSH(&timeline->events, *event))
    return -ENOMEM;
  for (uint32_t i = 0; i < profile->type_count; i++)
    timeline->values.items[timeline->values.count++] = values[i];
  timeline->frames += profile->samples.items[event->sample].depth;
  return 0;
}

int timeline_add_span(struct profile *profile, const struct timed_span *span) {
  if (table_overflows(profile->timeline.spans.count, 1))
    return -E2BIG;
  return timeline_begin(profile) == 0 && ARRAY_PUSH(&profile->timeline.spans, *span) ? 0 : -ENOMEM;
}

void timeline_move_events(struct profile *profile, const uint32_t *moved) {
  struct timeline *timeline = &profile->timeline;
  timeline->frames = 0;
  for (size_t i = 0; i < timeline->events.count; i++) {
    struct event *event = &timeline->events.items[i];
    event->sample = moved[event->sample];
    timeline->frames += profile->samples.items[event->sample].depth;
  }
}

static bool any_is_set(const int64_t *values, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (values[i] != 0)
      return true;
  return false;
}

void timeline_drop_empty_events(struct profile *profile) {
  struct timeline *timeline = &profile->timeline;
  size_t kept = 0;
  timeline->frames = 0;
  for (size_t i = 0; i < timeline->events.count; i++) {
    if (!any_is_set(timeline_values(profile, i), profile->type_count))
      continue;
    timeline->frames += profile->samples.items[timeline->events.items[i].sample].depth;
    memmove(timeline_values(profile, kept), timeline_values(profile, i),
            profile->type_count * sizeof(int64_t));
    timeline->events.items[kept++] = timeline->events.items[i];
  }
  timeline->events.count = kept;
  timeline->values.count = kept * profile->type_count;
  profile->thinnings++;
}

void timeline_drop(struct profile *profile) {
  memory_free(profile->timeline.events.items);
  memory_free(profile->timeline.values.items);
  memory_free(profile->timeline.spans.items);
  profile->timeline = (struct timeline){.frames = 0};
}

uint32_t *timeline_by_time(const struct profile *profile) {
  const size_t count = profile->timeline.events.count;
  struct entry {
    uint64_t end_ns;
    uint32_t event;
  } *entries = memory_alloc(count * sizeof *entries);
  uint32_t *order = entries != NULL ? memory_alloc(count * sizeof *order) : NULL;
  if (order != NULL) {
    for (uint32_t i = 0; i < count; i++)
      entries[i] = (struct entry){(uint64_t)profile->timeline.events.items[i].end_ns, i};
    array_sort_by_key(entries, count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
      order[i] = entries[i].event;
  }
  memory_free(entries);
  return order;
}

/* A counting sort. */
uint32_t *timeline_by_sample(const struct profile *profile, size_t first) {
  const struct event *events = profile->timeline.events.items;
  const size_t count = profile->timeline.events.count;
  uint32_t *places = memory_alloc((profile->samples.count + 1) * sizeof *places);
  uint32_t *order = places != NULL ? memory_alloc((count - first) * sizeof *order) : NULL;
  if (order != NULL) {
    for (size_t i = first; i < count; i++)
      places[events[i].sample + 1]++;
    for (size_t i = 1; i < profile->samples.count; i++)
      places[i] += places[i - 1];
    for (size_t i = first; i < count; i++)
      order[places[events[i].sample]++] = (uint32_t)i;
  }
  memory_free(places);
  return order;
}

int64_t timeline_untimed_total(const struct profile *profile, uint32_t type) {
  int64_t rest = profile_total(profile, type);
  for (size_t i = 0; i < profile->timeline.events.count; i++)
    subtract_saturating(&rest, timeline_values(profile, i)[type]);
  return rest;
}

int64_t *timeline_untimed(const struct profile *profile) {
  int64_t *untimed = memory_alloc(profile->values.count * sizeof *untimed);
  if (untimed == NULL || profile->values.count == 0)
    return untimed;
  memcpy(untimed, profile->values.items, profile->values.count * sizeof *untimed);
  for (size_t i = 0; i < profile->timeline.events.count; i++) {
    int64_t *rest =
        untimed + (size_t)profile->timeline.events.items[i].sample * profile->type_count;
    for (uint32_t type = 0; type < profile->type_count; type++)
      subtract_saturating(&rest[type], timeline_values(profile, i)[type]);
  }
  return untimed;
}
