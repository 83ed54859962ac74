/* Turns a profile into the file that a path asks for. */
#ifndef CPUPROF_REPORT_OUTPUT_H
#define CPUPROF_REPORT_OUTPUT_H

#include "format/format.h"

/* Appends to `out`. */
int output_encode(const struct profile *profile, enum format format, struct buffer *out,
                  struct error *error);

/* The file appears whole or not at all. */
int output_save(const struct profile *profile, const char *path, struct error *error);

/* A report is for people. output_encode gives it short names, and a graph its kernel time. */
static inline bool output_is_report(enum format format) {
  return format == FORMAT_TABLE || format == FORMAT_SVG || format == FORMAT_HTML;
}

/* output_encode, for a profile whose names and frames are already as they should be shown. */
int output_encode_as_it_is(const struct profile *profile, enum format format, struct buffer *out,
                           struct error *error);

#endif
