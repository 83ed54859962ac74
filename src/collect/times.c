#include "collect/times.h"

#include "base/clock.h"
#include "profile/quality.h"
#include "profile/timeline.h"
#include "signal/stamp.h"

#include <stdlib.h>
#include <sys/param.h>

int64_t times_epoch_ns(void) {
  static int64_t known_ns;
  const int64_t epoch_ns = stamp_epoch_ns();
  if (llabs(epoch_ns - known_ns) > NS_PER_MS)
    known_ns = epoch_ns;
  return known_ns;
}

/* A timeline that cannot shrink is not tried again until it has grown by a quarter. */
static void make_room(struct times *times, struct profile *profile, int64_t seed) {
  if (timeline_size(profile) < MAX(times->most, times->no_room_until))
    return;
  timeline_coarsen(profile, (uint64_t)seed);
  const size_t size = timeline_size(profile);
  times->no_room_until = size > times->most - times->most / 8 ? size + size / 4 : 0;
}

void times_add_event(struct times *times, struct profile *profile, uint32_t index,
                     const struct taken_sample *sample, const int64_t *values) {
  const struct event event = {sample->time_ns + times->epoch_ns, sample->spread_ns, index,
                              sample->tid};
  if (sample->time_ns == 0 || event.end_ns <= event.spread_ns)
    return;
  timeline_add_event(profile, &event, values);
  make_room(times, profile, event.end_ns);
}

static int add_name(struct times *times, struct profile *profile, const char *name) {
  const int known = profile_find_string(profile, name);
  if (known >= 0)
    return known;
  if (times->new_strings == TIMES_MAX_SPAN_NAMES)
    return profile_add_string(profile, PROFILE_FRAME_OVERFLOW);
  times->new_strings++;
  return profile_add_string(profile, name);
}

void times_add_span(struct times *times, struct profile *profile, int label_set,
                    const struct span_record *record) {
  const int name = add_name(times, profile, record->name.text);
  const struct timed_span span = {.begin_ns = record->begin_ns + times->epoch_ns,
                                  .end_ns = record->end_ns + times->epoch_ns,
                                  .count = record->count,
                                  .name = (string_id)name,
                                  .label_set = (uint32_t)label_set,
                                  .tid = record->tid,
                                  .is_open = record->is_open != 0};
  if (span.begin_ns <= 0)
    return;
  if (name < 0 || label_set < 0 || timeline_add_span(profile, &span) < 0)
    profile_add_comment(profile, QUALITY_LESS_DETAIL "some spans are left out: memory ran out");
  make_room(times, profile, span.end_ns);
}
