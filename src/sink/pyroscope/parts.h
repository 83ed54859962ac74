/* Turns a profile into bodies that Pyroscope takes, whose values add up to the profile's. */
#ifndef CPUPROF_SINK_PYROSCOPE_PARTS_H
#define CPUPROF_SINK_PYROSCOPE_PARTS_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* The server's default limits. The bytes are counted unpacked. */
enum { PART_MAX_BYTES = 4 << 20, PART_MAX_SAMPLES = 16000, PART_MAX_FRAMES = 1000 };

struct part {
  struct buffer gzip;
  int64_t from_ns, until_ns;
};

/* Zero is empty. */
struct parts {
  ARRAY(struct part) list;
};

/* A profile without samples has no parts. A stack that is too deep keeps its leaf end, under
 * PROFILE_FRAME_TRUNCATED. After a failure `parts` is empty. */
int parts_make(struct parts *parts, const struct profile *profile, struct error *error);
void parts_free(struct parts *parts);

#endif
