#include "format/tracks.h"

#include "base/memory.h"
#include "format/json_string.h"
#include "format/tuples.h"
#include "profile/timeline.h"

#include <errno.h>
#include <string.h>

struct sorting {
  const struct profile *profile;
  struct tracks *tracks;
  struct tuples identities;
  int keys[3]; /* of the labels for thread, process and pid */
  bool joins_threads;
};

static bool add_part(struct sorting *sorting, struct track_part part, uint32_t label_set,
                     int32_t tid, bool has_times) {
  const struct profile *profile = sorting->profile;
  struct tracks *tracks = sorting->tracks;
  string_id names[COUNT_OF(sorting->keys)] = {0};
  const struct label_set set = profile->label_sets.items[sorting->joins_threads ? 0 : label_set];
  for (uint32_t i = set.first; i < set.first + set.count; i++)
    for (size_t key = 0; key < COUNT_OF(names); key++)
      if ((int)profile->labels.items[i].key == sorting->keys[key])
        names[key] = profile->labels.items[i].text;
  const struct track track = {.thread = names[0],
                              .process = names[1],
                              .pid = names[2],
                              .tid = sorting->joins_threads ? 0 : tid,
                              .has_times = has_times};
  part.track = TUPLES_ADD(&sorting->identities, track.thread, track.process, track.pid,
                          (uint32_t)track.tid, has_times);
  return !sorting->identities.failed &&
         (part.track < tracks->list.count || ARRAY_PUSH(&tracks->list, track)) &&
         ARRAY_PUSH(&tracks->parts, part);
}

static bool add_timeline(struct sorting *sorting) {
  const struct profile *profile = sorting->profile;
  bool ok = true;
  for (size_t i = 0; ok && i < profile->timeline.events.count; i++) {
    const struct event *event = &profile->timeline.events.items[i];
    const struct track_part part = {event->end_ns - event->spread_ns, event->spread_ns,
                                    timeline_values(profile, i), 0, event->sample};
    ok = add_part(sorting, part, profile->samples.items[event->sample].label_set, event->tid, true);
  }
  for (uint32_t i = 0; ok && !sorting->joins_threads && i < profile->timeline.spans.count; i++) {
    const struct timed_span *span = &profile->timeline.spans.items[i];
    const struct track_part part = {span->begin_ns, span_length_ns(span), NULL, 0, i};
    ok = add_part(sorting, part, span->label_set, span->tid, true);
  }
  return ok;
}

static bool add_untimed(struct sorting *sorting, const int64_t *values) {
  static const int64_t zeros[PROFILE_MAX_TYPES];
  const struct profile *profile = sorting->profile;
  bool ok = true;
  for (uint32_t i = 0; ok && i < profile->samples.count; i++, values += profile->type_count)
    if (memcmp(values, zeros, profile->type_count * sizeof *values) != 0)
      ok = add_part(sorting, (struct track_part){.values = values, .item = i},
                    profile->samples.items[i].label_set, 0, false);
  return ok;
}

static bool any_is_negative(const int64_t *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (values[i] < 0)
      return true;
  return false;
}

static int compare_parts(const void *left, const void *right, void *context) {
  (void)context;
  const struct track_part *a = left, *b = right;
  return COMPARE(a->track, b->track)
             ?: COMPARE(a->values == NULL, b->values == NULL)
             ?: COMPARE(a->begin_ns, b->begin_ns)
             ?: COMPARE((uintptr_t)a->values, (uintptr_t)b->values)
                ?
                : COMPARE(a->item, b->item);
}

static void hand_out_parts(struct tracks *tracks) {
  array_sort(tracks->parts.items, tracks->parts.count, sizeof *tracks->parts.items, compare_parts,
             NULL);
  for (size_t i = tracks->parts.count; i-- > 0;) {
    const struct track_part *part = &tracks->parts.items[i];
    struct track *track = &tracks->list.items[part->track];
    *(part->values != NULL ? &track->parts : &track->spans) = part;
    ++*(part->values != NULL ? &track->part_count : &track->span_count);
  }
}

int tracks_make(const struct profile *profile, bool joins_threads, struct tracks *tracks) {
  const struct timeline *timeline = &profile->timeline;
  *tracks = (struct tracks){.has_times = false};
  if (timeline->events.count + timeline->spans.count > 0) {
    if ((tracks->untimed = timeline_untimed(profile)) == NULL)
      return -ENOMEM;
    tracks->has_times = !any_is_negative(tracks->untimed, profile->values.count) &&
                        !any_is_negative(timeline->values.items, timeline->values.count);
  }
  struct sorting sorting = {.profile = profile,
                            .tracks = tracks,
                            .keys = {profile_find_string(profile, PROFILE_LABEL_THREAD),
                                     profile_find_string(profile, PROFILE_LABEL_PROCESS),
                                     profile_find_string(profile, PROFILE_LABEL_PID)},
                            .joins_threads = joins_threads};
  const bool ok = tracks->has_times
                      ? add_timeline(&sorting) && add_untimed(&sorting, tracks->untimed)
                      : add_untimed(&sorting, profile->values.items);
  tuples_free(&sorting.identities);
  if (ok)
    hand_out_parts(tracks);
  return ok ? 0 : -ENOMEM;
}

void tracks_free(struct tracks *tracks) {
  memory_free(tracks->list.items);
  memory_free(tracks->parts.items);
  memory_free(tracks->untimed);
}

void tracks_write_name(const struct profile *profile, const struct tracks *tracks,
                       const struct track *track, const char *fallback, struct buffer *out) {
  json_string_append(out, track->thread != 0 ? profile_string(profile, track->thread) : fallback);
  if (tracks->has_times && !track->has_times && !out->failed) {
    out->size--; /* the closing quote */
    buffer_puts(out, TRACK_UNTIMED_SUFFIX "\"");
  }
}
