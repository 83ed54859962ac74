/* Writes the .cpuprofile format of Chrome and node. docs/formats.md says what becomes of values. */
#ifndef CPUPROF_FORMAT_CPUPROFILE_WRITER_H
#define CPUPROF_FORMAT_CPUPROFILE_WRITER_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

int cpuprofile_write(const struct profile *profile, struct buffer *out, struct error *error);

#endif
