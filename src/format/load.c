#include "format/load.h"

#include "format/decompress.h"
#include "format/pprof_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_BYTES = LOAD_MAX_MB << 20, READ_STEP = 256 << 10 };

/* The first that recognizes the content reads it. pprof has no signature, so it stays last. */
static const struct {
  bool (*recognize)(const uint8_t *bytes, size_t size);
  int (*read)(const uint8_t *bytes, size_t size, struct profile *profile, struct error *error);
} readers[] = {{pprof_recognize, pprof_read}};

static int read_plain(const uint8_t *bytes, size_t size, struct profile *profile,
                      struct error *error) {
  if (size == 0)
    return error_set(error, EBADMSG, "it is empty");
  for (size_t i = 0; i < COUNT_OF(readers); i++)
    if (readers[i].recognize(bytes, size))
      return readers[i].read(bytes, size, profile, error);
  return error_set(error, EBADMSG, "it is not in a format that can be read: give a pprof file");
}

int load_bytes(const char *name, const uint8_t *bytes, size_t size, struct profile **out,
               struct error *error) {
  struct error cause;
  struct buffer plain = {0};
  struct profile *profile = profile_create();
  const char *stage = "";
  int result = profile != NULL ? 0 : error_no_memory(&cause);
  if (result == 0 && decompress_recognize(bytes, size)) {
    result = decompress(bytes, size, LOAD_MAX_MB, &plain, &cause);
    bytes = plain.data;
    size = plain.size;
    stage = result == 0 ? " (unpacked)" : "";
  }
  if (result == 0)
    result = read_plain(bytes, size, profile, &cause);
  buffer_free(&plain);
  if (result < 0) {
    profile_free(profile);
    return error_set(error, -result, "cannot read %.400s%s: %s", name, stage, cause.text);
  }
  *out = profile;
  return 0;
}

static int read_all(int fd, struct buffer *bytes) {
  struct stat status;
  if (fstat(fd, &status) == 0 && status.st_size > MAX_BYTES)
    return -EFBIG;
  while (bytes->size <= MAX_BYTES) {
    uint8_t *room = buffer_reserve(bytes, READ_STEP);
    if (room == NULL)
      return -ENOMEM;
    const ssize_t count = read(fd, room, READ_STEP);
    if (count == 0)
      return 0;
    if (count > 0)
      bytes->size += (size_t)count;
    else if (errno != EINTR)
      return -errno;
  }
  return -EFBIG;
}

int load_file(const char *path, struct profile **out, struct error *error) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (fd < 0)
    return error_system(error, errno, "cannot read %.400s", path);
  struct buffer bytes = {0};
  int result = read_all(fd, &bytes);
  close(fd);
  if (result == 0)
    result = load_bytes(path, bytes.data, bytes.size, out, error);
  else if (result == -EFBIG)
    error_set(error, EFBIG, "cannot read %.400s: it is over the limit of %d MB", path, LOAD_MAX_MB);
  else
    error_system(error, -result, "cannot read %.400s", path);
  buffer_free(&bytes);
  return result;
}
