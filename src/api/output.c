#include "api/output.h"

#include "base/file.h"
#include "report/render.h"

int output_encode(const struct profile *profile, enum format format, struct buffer *out,
                  struct error *error) {
  return format == FORMAT_TABLE ? render_table(profile, out, error)
                                : format_encode(profile, format, out, error);
}

int output_save(const struct profile *profile, const char *path, struct error *error) {
  struct buffer bytes = {0};
  int result = output_encode(profile, format_of_path(path), &bytes, error);
  if (result == 0)
    result = file_write(path, bytes.data, bytes.size, error);
  buffer_free(&bytes);
  return result;
}
