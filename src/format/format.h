/* Writes a profile in the format that a file's name asks for. */
#ifndef CPUPROF_FORMAT_FORMAT_H
#define CPUPROF_FORMAT_FORMAT_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

enum format {
  FORMAT_PPROF_GZIP,
  FORMAT_PPROF_ZSTD,
  FORMAT_FOLDED,
  FORMAT_TABLE,
  FORMAT_SVG,
  FORMAT_HTML,
  FORMAT_CPUPROFILE,
  FORMAT_SPEEDSCOPE,
  FORMAT_FIREFOX,
  FORMAT_FIREFOX_GZIP,
};

/* By extension; a name without a known one is gzip pprof. */
enum format format_of_path(const char *path);

/* Where the known extension of `path` begins (".prof", ".pb.gz", ".folded" and so on), or its
 * terminator if it has none. */
const char *format_extension(const char *path);

/* Appends the profile to `out`. The table, SVG and HTML are reports, which this refuses. */
int format_encode(const struct profile *profile, enum format format, struct buffer *out,
                  struct error *error);

/* ---- The writers that format_encode calls, besides pprof_writer.h. Each appends to `out`. ---- */

/* Folded stacks, the input of flame graph tools: a line "root;caller;leaf VALUE" for each stack of
 * names, in byte order, with the default sample type's value unless that is 0. Labels are left out,
 * and inlined calls are frames. A frame with no name is "[module]", or else its address. In a name,
 * ';' becomes ':' and a control character '?'. */
int folded_write(const struct profile *profile, struct buffer *out, struct error *error);

/* The .cpuprofile format of Chrome and node. docs/formats.md says what becomes of values. */
int cpuprofile_write(const struct profile *profile, struct buffer *out, struct error *error);

/* speedscope's JSON: one sampled profile for each thread, with the default sample type's values. */
int speedscope_write(const struct profile *profile, struct buffer *out, struct error *error);

/* The Firefox Profiler's processed format, with the default sample type's values as weights. */
int firefox_write(const struct profile *profile, struct buffer *out, struct error *error);

#endif
