/* The page's timeline: for each thread, its events and spans in order of time. Times are whole
 * microseconds since the profile's start. */
#include "report/flame_data.h"

#include "base/memory.h"
#include "profile/timeline.h"

#include <inttypes.h>
#include <sys/param.h>

enum { NS_PER_STEP = 1000 };

/* An event or a span. */
struct entry {
  uint64_t thread;
  int64_t time_ns; /* an event's end, or a span's beginning */
  uint32_t index;
  bool is_span;
};

struct writer {
  struct flame_data *data;
  const struct profile *profile;
  struct time_range extent;
  uint32_t *stack_of_sample; /* plus one; 0 for a sample that is not drawn */
};

static int compare_entries(const void *left, const void *right, void *context) {
  (void)context;
  const struct entry *a = left, *b = right;
  return COMPARE(a->thread, b->thread) ?: COMPARE(a->is_span, b->is_span)
                                       ?: COMPARE(a->time_ns, b->time_ns)
                                       ?: COMPARE(a->index, b->index);
}

static uint64_t step_of(const struct writer *writer, int64_t time_ns) {
  const struct time_range extent = writer->extent;
  return (uint64_t)(MIN(MAX(time_ns, extent.begin_ns), extent.end_ns) - extent.begin_ns) /
         NS_PER_STEP;
}

/* Returns how many there are. */
static size_t gather_entries(const struct writer *writer, struct entry *entries) {
  const struct profile *profile = writer->profile;
  size_t count = 0;
  for (uint32_t i = 0; i < profile->timeline.events.count; i++) {
    const struct event *event = &profile->timeline.events.items[i];
    const uint32_t labels = profile->samples.items[event->sample].label_set;
    if (writer->stack_of_sample[event->sample] != 0)
      entries[count++] =
          (struct entry){timeline_thread(profile, labels, event->tid), event->end_ns, i, false};
  }
  for (uint32_t i = 0; i < profile->timeline.spans.count; i++) {
    const struct timed_span *span = &profile->timeline.spans.items[i];
    entries[count++] = (struct entry){timeline_thread(profile, span->label_set, span->tid),
                                      span->begin_ns, i, true};
  }
  array_sort(entries, count, sizeof *entries, compare_entries, NULL);
  return count;
}

/* `before` has the values of the thread's last event. */
static void put_event(const struct writer *writer, uint32_t index, int64_t *before) {
  const struct event *event = &writer->profile->timeline.events.items[index];
  struct buffer *out = writer->data->out;
  flame_data_pack(out, (uint64_t)event->spread_ns / NS_PER_STEP);
  flame_data_pack(out, writer->stack_of_sample[event->sample] - 1);
  for (uint32_t type = 0; type < writer->profile->type_count; type++) {
    const int64_t value = MAX(timeline_values(writer->profile, index)[type], 0);
    flame_data_pack(out, value == before[type] ? 0 : (uint64_t)value + 1);
    before[type] = value;
  }
}

static void put_span(const struct writer *writer, const struct timed_span *span) {
  struct flame_data *data = writer->data;
  flame_data_pack(data->out, step_of(writer, span->end_ns) - step_of(writer, span->begin_ns));
  flame_data_pack(data->out, (uint64_t)span_length_ns(span));
  flame_data_pack_string(data, profile_string(writer->profile, span->name));
  flame_data_pack(data->out, (uint64_t)span->count);
  flame_data_pack(data->out, span->is_open);
}

/* The thread goes by its latest names, since a process begins with those of its parent. */
static void put_thread(const struct writer *writer, const struct entry *entries, size_t count) {
  const struct profile *profile = writer->profile;
  const struct timeline *timeline = &profile->timeline;
  struct buffer *out = writer->data->out;
  size_t event_count = 0;
  while (event_count < count && !entries[event_count].is_span)
    event_count++;
  const uint32_t last = entries[(event_count ?: count) - 1].index;
  const uint32_t labels =
      event_count > 0 ? profile->samples.items[timeline->events.items[last].sample].label_set
                      : timeline->spans.items[last].label_set;
  flame_data_pack_string(writer->data, profile_label_text(profile, labels, PROFILE_LABEL_PROCESS));
  flame_data_pack_string(writer->data, profile_label_text(profile, labels, PROFILE_LABEL_PID));
  flame_data_pack_string(writer->data, profile_label_text(profile, labels, PROFILE_LABEL_THREAD));
  flame_data_pack(out, (uint32_t)entries->thread);
  flame_data_pack(out, event_count);
  flame_data_pack(out, count - event_count);
  int64_t values[PROFILE_MAX_TYPES] = {0};
  for (size_t i = 0; i < count; i++) {
    const uint64_t before =
        i == 0 || i == event_count ? 0 : step_of(writer, entries[i - 1].time_ns);
    flame_data_pack(out, step_of(writer, entries[i].time_ns) - before);
    if (entries[i].is_span)
      put_span(writer, &timeline->spans.items[entries[i].index]);
    else
      put_event(writer, entries[i].index, values);
  }
}

static void put_threads(const struct writer *writer, const struct entry *entries, size_t count) {
  struct buffer *out = writer->data->out;
  buffer_printf(out, "\"timeline\":{\"length\":%" PRIu64 ",\"tracks\":\"",
                step_of(writer, writer->extent.end_ns) + 1);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && entries[end].thread == entries[first].thread)
      end++;
    put_thread(writer, entries + first, end - first);
  }
  buffer_puts(out, "\"},\n");
}

void flame_data_timeline(struct flame_data *data) {
  const struct flame_stacks *stacks = &data->stacks;
  const struct profile *profile = stacks->profiles[FLAME_NEW];
  const size_t most = profile->timeline.events.count + profile->timeline.spans.count;
  if (most == 0 || stacks->profiles[FLAME_OLD] != NULL)
    return;
  const struct writer writer = {data, profile, timeline_extent(profile),
                                memory_alloc((profile->samples.count + 1) * sizeof(uint32_t))};
  struct entry *entries = memory_alloc(most * sizeof *entries);
  if (writer.stack_of_sample != NULL && entries != NULL) {
    for (uint32_t i = 0; i < stacks->stacks.count; i++)
      writer.stack_of_sample[stacks->stacks.items[i].sample] = i + 1;
    put_threads(&writer, entries, gather_entries(&writer, entries));
  } else {
    data->out->failed = true;
  }
  memory_free(entries);
  memory_free(writer.stack_of_sample);
}
