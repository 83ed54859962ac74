/* The name under which reports show a frame, and whose code it is. */
#ifndef CPUPROF_REPORT_FRAME_H
#define CPUPROF_REPORT_FRAME_H

#include "base/buffer.h"
#include "profile/profile.h"

/* Stands for an empty stack. */
#define FRAME_UNKNOWN "[unknown]"

/* The function of a location's line, or else "[module]", or else the address. `line` may be past
 * the last. The name may be made in `text`, and is NULL when memory runs out. */
const char *frame_name(const struct profile *profile, const struct location *location,
                       uint32_t line, struct buffer *text);

enum frame_origin {
  ORIGIN_NONE, /* it stands in for missing frames, as PROFILE_FRAME_LOST does */
  ORIGIN_PROGRAM,
  ORIGIN_LIBRARY,
  ORIGIN_KERNEL,
  ORIGIN_PYTHON,
  ORIGINS
};

/* The program is the first mapping, and in a tree of processes any other that is not named like a
 * shared library. Other frames than Python's
 * without a mapping, as in folded stacks, count as the program's. */
enum frame_origin frame_origin(const struct profile *profile, const struct location *location);

#endif
