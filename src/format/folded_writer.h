/* Writes folded stacks, the input of flame graph tools. */
#ifndef CPUPROF_FORMAT_FOLDED_WRITER_H
#define CPUPROF_FORMAT_FOLDED_WRITER_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* Appends a line "root;caller;leaf VALUE" for each stack of names, in byte order, with the default
 * sample type's value unless that is 0. Labels are left out, and inlined calls are frames. A frame
 * with no name is "[module]", or else its address. In a name, ';' becomes ':' and a control
 * character '?'. */
int folded_write(const struct profile *profile, struct buffer *out, struct error *error);

#endif
