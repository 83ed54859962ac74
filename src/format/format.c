#include "format/format.h"

#include "format/compress.h"

#include <errno.h>
#include <string.h>

struct extension {
  const char *text;
  enum format format;
};

/* The first entry that matches a name is used. The last matches every name. */
static const struct extension extensions[] = {
    {".firefox.json", FORMAT_FIREFOX},
    {".firefox.json.gz", FORMAT_FIREFOX_GZIP},
    {".pb.gz", FORMAT_PPROF_GZIP},
    {".prof.gz", FORMAT_PPROF_GZIP},
    {".pprof.gz", FORMAT_PPROF_GZIP},
    {".gz", FORMAT_PPROF_GZIP},
    {".pb.zst", FORMAT_PPROF_ZSTD},
    {".prof.zst", FORMAT_PPROF_ZSTD},
    {".pprof.zst", FORMAT_PPROF_ZSTD},
    {".zst", FORMAT_PPROF_ZSTD},
    {".pb", FORMAT_PPROF_GZIP},
    {".prof", FORMAT_PPROF_GZIP},
    {".pprof", FORMAT_PPROF_GZIP},
    {".folded", FORMAT_FOLDED},
    {".svg", FORMAT_SVG},
    {".html", FORMAT_HTML},
    {".cpuprofile", FORMAT_CPUPROFILE},
    {".speedscope.json", FORMAT_SPEEDSCOPE},
    {".txt", FORMAT_TABLE},
    {"", FORMAT_PPROF_GZIP},
};

static const struct extension *extension_find(const char *path) {
  const size_t length = strlen(path);
  const struct extension *extension = extensions;
  while (strlen(extension->text) > length ||
         strcmp(path + length - strlen(extension->text), extension->text) != 0)
    extension++;
  return extension;
}

enum format format_of_path(const char *path) { return extension_find(path)->format; }

const char *format_extension(const char *path) {
  return path + strlen(path) - strlen(extension_find(path)->text);
}

static int firefox_write_gzip(const struct profile *profile, struct buffer *out,
                              struct error *error) {
  struct buffer plain = {0};
  const int result = firefox_write(profile, &plain, error)
                         ?: compress_append(FORMAT_FIREFOX_GZIP, &plain, out, error);
  buffer_free(&plain);
  return result;
}

int format_encode(const struct profile *profile, enum format format, struct buffer *out,
                  struct error *error) {
  if (format == FORMAT_FOLDED)
    return folded_write(profile, out, error);
  if (format == FORMAT_CPUPROFILE)
    return cpuprofile_write(profile, out, error);
  if (format == FORMAT_SPEEDSCOPE)
    return speedscope_write(profile, out, error);
  if (format == FORMAT_FIREFOX)
    return firefox_write(profile, out, error);
  if (format == FORMAT_FIREFOX_GZIP)
    return firefox_write_gzip(profile, out, error);
  if (format != FORMAT_PPROF_GZIP && format != FORMAT_PPROF_ZSTD)
    return error_set(error, EINVAL, "a report is not a data format: render it instead");
  return compress_profile(format, profile, false, out, error);
}
