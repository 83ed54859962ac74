#include "format/reader_times.h"

#include "profile/timeline.h"

#include <sys/param.h>

/* Coarsening merges only events of one sample, so it may gain too little to be worth repeating. */
static int keep_within_limit(struct reader *reader, int result) {
  struct profile *profile = reader->profile;
  reader->times.are_bounded = true;
  if (result < 0 || timeline_size(profile) <= TIMELINE_COMMAND_EVENTS)
    return reader_check(reader, result);
  result = timeline_coarsen(profile, reader->size + profile->thinnings);
  if (result == 0 && timeline_size(profile) > TIMELINE_COMMAND_EVENTS / 16 * 15) {
    timeline_drop(profile);
    reader->times.are_dropped = true;
    result = profile_add_comment(profile, "Times were not kept: the file has too many stacks");
  }
  return MIN(reader_check(reader, result), 0);
}

int reader_add_event(struct reader *reader, struct event event, const int64_t *values) {
  bool is_usable = !reader->times.are_dropped && event.spread_ns >= 0 &&
                   event.end_ns >= event.spread_ns && event.end_ns < INT64_MAX;
  for (uint32_t type = 0; type < reader->profile->type_count; type++)
    is_usable &= values[type] >= 0;
  if (!is_usable)
    return 0;
  reader_note_start(reader, event.end_ns - event.spread_ns);
  reader->times.end_ns = MAX(reader->times.end_ns, event.end_ns);
  return keep_within_limit(reader, timeline_add_event(reader->profile, &event, values));
}

int reader_add_span(struct reader *reader, const struct timed_span *span) {
  return reader->times.are_dropped
             ? 0
             : keep_within_limit(reader, timeline_add_span(reader->profile, span));
}

void reader_note_start(struct reader *reader, int64_t start_ns) {
  if (start_ns >= 0 && (!reader->times.has_start || start_ns < reader->times.start_ns)) {
    reader->times.start_ns = start_ns;
    reader->times.has_start = true;
  }
}

void reader_count_from_start(struct reader *reader) {
  struct profile *profile = reader->profile;
  const int64_t start_ns = reader->times.start_ns;
  /* In a pprof file, a time of 0 is no time. */
  for (size_t i = 0; i < profile->timeline.events.count; i++) {
    struct event *event = &profile->timeline.events.items[i];
    event->end_ns = MAX(event->end_ns - start_ns, 1);
    event->spread_ns = MIN(event->spread_ns, event->end_ns);
  }
  if (profile->timeline.events.count > 0)
    profile->duration_ns = MAX(profile->duration_ns, reader->times.end_ns - start_ns);
}
