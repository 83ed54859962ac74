#include "sink/file/file.h"

#include "collect/names.h"
#include "format/compress.h"
#include "format/pprof_writer.h"
#include "report/output.h"

#include <errno.h>

int profile_file_write(struct destination *destination, enum format format,
                       const struct profile *profile, struct error *error) {
  struct buffer bytes = {0};
  int result = output_encode(profile, format, &bytes, error);
  if (result == 0)
    result = destination_write(destination, &bytes, error);
  buffer_free(&bytes);
  return result;
}

/* For a file that is about to be replaced, and so is not worth deflating. */
static int write_interim(struct destination *destination, enum format format,
                         const struct profile *profile, struct error *error) {
  if (format != FORMAT_PPROF_GZIP)
    return profile_file_write(destination, format, profile, error);
  struct buffer plain = {0};
  struct buffer bytes = {0};
  pprof_write(profile, &plain);
  int result = compress_append_cheaply(format, &plain, &bytes, error);
  if (result == 0)
    result = destination_write(destination, &bytes, error);
  buffer_free(&plain);
  buffer_free(&bytes);
  return result;
}

int profile_file_write_with_lines(struct destination *destination, enum format format,
                                  struct profile *profile, struct error *error) {
  bool is_stream = false;
  int result = destination_open(destination, &is_stream, error);
  if (result < 0)
    return result;
  struct lines_job *job = names_plan_lines(profile);
  if (job == NULL)
    return profile_file_write(destination, format, profile, error);

  result = is_stream ? 0 : write_interim(destination, format, profile, error);
  const bool is_saved = !is_stream && result == 0;
  /* The smaller file may fit where that one did not, but it will not be more welcome. */
  if (result != -EPERM) {
    names_add_lines(job, profile);
    result = profile_file_write(destination, format, profile, error);
  }
  lines_job_free(job);
  return is_saved ? 0 : result;
}
