/* Turns a profile into bodies that Pyroscope takes, whose values add up to the profile's. */
#ifndef CPUPROF_SINK_PYROSCOPE_PARTS_H
#define CPUPROF_SINK_PYROSCOPE_PARTS_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"
#include "sink/pyroscope/target.h"

struct part {
  struct buffer gzip;
  int64_t from_ns, until_ns;
  struct identity identity;
};

/* Zero is empty. */
struct parts {
  ARRAY(struct part) list;
};

/* What one sender keeps from profile to profile. Set the first two fields and zero the rest.
 *
 * The server keeps one profile of a series for each millisecond. So a part that would start in a
 * millisecond of the parts just before it is dated after those. */
struct splitter {
  const struct target *target;
  struct identity identity;

  int64_t first_used_ms, next_free_ms;
  struct error notice; /* what the last profile's parts lack, or an empty text */
};

/* A profile without samples has no parts. The profile is rewritten, and afterwards may only be
 * freed. After a failure `parts` is empty. */
int parts_make(struct parts *parts, struct splitter *splitter, struct profile *profile,
               struct error *error);
void parts_free(struct parts *parts);

#endif
