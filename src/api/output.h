/* Turns a profile into the file that a path asks for. */
#ifndef CPUPROF_API_OUTPUT_H
#define CPUPROF_API_OUTPUT_H

#include "format/format.h"

int output_encode(const struct profile *profile, enum format format, struct buffer *out,
                  struct error *error);
int output_save(const struct profile *profile, const char *path, struct error *error);

#endif
