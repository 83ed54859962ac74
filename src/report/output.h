/* Turns a profile into the file that a path asks for. */
#ifndef CPUPROF_REPORT_OUTPUT_H
#define CPUPROF_REPORT_OUTPUT_H

#include "format/format.h"

/* Appends to `out`. */
int output_encode(const struct profile *profile, enum format format, struct buffer *out,
                  struct error *error);

/* The file appears whole or not at all. */
int output_save_as(const struct profile *profile, enum format format, const char *path,
                   struct error *error);
int output_save(const struct profile *profile, const char *path, struct error *error);

#endif
