#include "report/output.h"

#include "base/file.h"
#include "report/flame.h"
#include "report/modes.h"
#include "report/render.h"
#include "report/short_names.h"
#include "symbol/overloads.h"

int output_encode_as_it_is(const struct profile *profile, enum format format, struct buffer *out,
                           struct error *error) {
  switch (format) {
  case FORMAT_TABLE:
    return render_table(profile, out, error);
  case FORMAT_SVG:
    return flame_write_svg(profile, NULL, out, error);
  case FORMAT_HTML:
    return flame_write_html(profile, NULL, out, error);
  default:
    return format_encode(profile, format, out, error);
  }
}

static int prepare(struct profile **profile, enum format format) {
  const int result = overloads_separate(*profile, NULL);
  if (result < 0 || !output_is_report(format))
    return result;
  return short_names_apply(*profile, NULL)
             ?: format == FORMAT_TABLE ? 0
                                       : modes_add_leaves(profile);
}

/* pprof files keep plain names, so that they merge and compare whatever overloads each has. */
int output_encode(const struct profile *profile, enum format format, struct buffer *out,
                  struct error *error) {
  if (format == FORMAT_PPROF_GZIP || format == FORMAT_PPROF_ZSTD ||
      (!output_is_report(format) && !overloads_exist(profile)))
    return output_encode_as_it_is(profile, format, out, error);
  struct profile *copy = profile_copy(profile);
  const int result = copy != NULL && prepare(&copy, format) == 0
                         ? output_encode_as_it_is(copy, format, out, error)
                         : error_no_memory(error);
  profile_free(copy);
  return result;
}

int output_save(const struct profile *profile, const char *path, struct error *error) {
  struct buffer bytes = {0};
  int result = output_encode(profile, format_of_path(path), &bytes, error);
  if (result == 0)
    result = file_write(path, bytes.data, bytes.size, error);
  buffer_free(&bytes);
  return result;
}
