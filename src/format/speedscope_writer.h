/* Writes speedscope's JSON format. */
#ifndef CPUPROF_FORMAT_SPEEDSCOPE_WRITER_H
#define CPUPROF_FORMAT_SPEEDSCOPE_WRITER_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* Appends one sampled profile for each thread, with the values of the default sample type. */
int speedscope_write(const struct profile *profile, struct buffer *out, struct error *error);

#endif
