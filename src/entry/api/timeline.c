/* A profile's timed samples and spans, in order of time. */
#include "profile/timeline.h"
#include "base/memory.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"

#include <errno.h>

static int compare_spans(const void *left, const void *right, void *context) {
  (void)context;
  const struct cpuprof_span *a = left, *b = right;
  return COMPARE(a->begin_ns, b->begin_ns) ?: COMPARE(b->end_ns, a->end_ns);
}

static int build_events(const struct profile *data, enum handle_view view, void **out,
                        struct error *error) {
  (void)view;
  uint32_t *order = timeline_by_time(data);
  struct cpuprof_event *events =
      order != NULL ? memory_alloc(data->timeline.events.count * sizeof *events) : NULL;
  for (size_t i = 0; events != NULL && i < data->timeline.events.count; i++) {
    const struct event *event = &data->timeline.events.items[order[i]];
    const int64_t *values = timeline_values(data, order[i]);
    events[i] = (struct cpuprof_event){.time_ns = event->end_ns,
                                       .spread_ns = event->spread_ns,
                                       .samples = values[0],
                                       .weight = values[data->default_type],
                                       .stack = event->sample,
                                       .thread_id = event->tid};
  }
  memory_free(order);
  *out = events;
  return events != NULL ? 0 : error_no_memory(error);
}

static int build_spans(const struct profile *data, enum handle_view view, void **out,
                       struct error *error) {
  (void)view;
  struct cpuprof_span *spans = memory_alloc(data->timeline.spans.count * sizeof *spans);
  if (spans == NULL)
    return error_no_memory(error);
  for (size_t i = 0; i < data->timeline.spans.count; i++) {
    const struct timed_span *span = &data->timeline.spans.items[i];
    spans[i] = (struct cpuprof_span){
        .name = profile_string(data, span->name),
        .thread_name = profile_label_text(data, span->label_set, PROFILE_LABEL_THREAD),
        .begin_ns = span->begin_ns,
        .end_ns = span->end_ns,
        .count = span->count,
        .thread_id = span->tid,
        .is_unfinished = span->is_open};
  }
  array_sort(spans, data->timeline.spans.count, sizeof *spans, compare_spans, NULL);
  *out = spans;
  return 0;
}

EXPORT size_t cpuprof_profile_event_count(const cpuprof_profile *profile) {
  return profile != NULL ? profile->data->timeline.events.count : 0;
}

EXPORT size_t cpuprof_profile_span_count(const cpuprof_profile *profile) {
  return profile != NULL ? profile->data->timeline.spans.count : 0;
}

EXPORT int cpuprof_profile_event(const cpuprof_profile *profile, size_t index,
                                 const struct cpuprof_event **out) {
  if (profile == NULL || out == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_event needs a profile and `out`, not NULL");
  if (index >= cpuprof_profile_event_count(profile))
    return call_refuse(ERANGE, timeline_exists(profile->data)
                                   ? "no event has that index: see cpuprof_profile_event_count"
                                   : "the profile has no times: start it with `keep_time`");
  const void *view = NULL;
  const int result = handle_view(profile, VIEW_EVENTS, build_events, &view);
  if (result == 0)
    *out = (const struct cpuprof_event *)view + index;
  return result;
}

EXPORT int cpuprof_profile_span(const cpuprof_profile *profile, size_t index,
                                const struct cpuprof_span **out) {
  if (profile == NULL || out == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_span needs a profile and `out`, not NULL");
  if (index >= cpuprof_profile_span_count(profile))
    return call_refuse(ERANGE, "no span has that index: see cpuprof_profile_span_count");
  const void *view = NULL;
  const int result = handle_view(profile, VIEW_SPANS, build_spans, &view);
  if (result == 0)
    *out = (const struct cpuprof_span *)view + index;
  return result;
}
