/* A profile as the viewers of timelines want it: thread by thread, in the order of time. */
#ifndef CPUPROF_FORMAT_TRACKS_H
#define CPUPROF_FORMAT_TRACKS_H

#include "base/buffer.h"
#include "profile/profile.h"

/* Ends the name of a track without times, in a file whose other tracks have them. */
#define TRACK_UNTIMED_SUFFIX " (no time)"

/* An event, or what events have left of a sample, or a span. */
struct track_part {
  int64_t begin_ns, spread_ns;
  const int64_t *values; /* NULL for a span */
  uint32_t track, item;  /* the index of the sample or span */
};

/* One thread under one name. What has no time is on a track of its own. */
struct track {
  string_id thread, process, pid;
  int32_t tid;
  bool has_times;
  const struct track_part *parts, *spans;
  size_t part_count, span_count;
};

struct tracks {
  ARRAY(struct track) list;       /* those with times come first */
  ARRAY(struct track_part) parts; /* by track */
  bool has_times;
  int64_t *untimed;
};

/* The parts add up to the profile's values. Times are left out where events hold more than their
 * samples, as in a difference. With `joins_threads` there are at most two tracks, and no spans.
 * Returns 0 or -ENOMEM. Call tracks_free in any case. */
int tracks_make(const struct profile *profile, bool joins_threads, struct tracks *tracks);
void tracks_free(struct tracks *tracks);

/* Appends the track's name as a JSON string. `fallback` is for a thread that has none. */
void tracks_write_name(const struct profile *profile, const struct tracks *tracks,
                       const struct track *track, const char *fallback, struct buffer *out);

#endif
