/* The name under which reports show a frame. */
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

#endif
