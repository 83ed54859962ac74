/* Reads a profile of any known format, packed with gzip or zstd or not. The content decides. */
#ifndef CPUPROF_FORMAT_LOAD_H
#define CPUPROF_FORMAT_LOAD_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

enum { LOAD_MAX_MB = 512 }; /* of a file, and of what it unpacks to */

struct reader_format;

/* The patterns of a pprof file for the frames to hide, as strings of its profile; 0 for none. They
 * are left to the caller, since they apply to names that may be added later. */
struct load_pruning {
  string_id drop_frames, keep_frames;
};

/* NULL and zero fields mean defaults. */
struct load_options {
  const struct reader_format *json; /* &json_reader of format/json/reader.h, in the command */
  struct error *warning;            /* receives a line about what was skipped, or an empty text */
  unsigned max_mb;                  /* in place of LOAD_MAX_MB */
  struct load_pruning *pruning;     /* receives them */
};

/* The caller owns *out. The path may be a pipe. Fails with the system's error, -EBADMSG or -EFBIG,
 * and a message that names the file, the place and the cause. */
int load_path(const char *path, const struct load_options *options, struct profile **out,
              struct error *error);

/* The same from a descriptor, which stays open, or from memory. `name` is for the messages. */
int load_descriptor(const char *name, int fd, const struct load_options *options,
                    struct profile **out, struct error *error);
int load_memory(const char *name, const uint8_t *bytes, size_t size,
                const struct load_options *options, struct profile **out, struct error *error);

/* load_path and load_memory with the default options. */
int load_file(const char *path, struct profile **out, struct error *error);
int load_bytes(const char *name, const uint8_t *bytes, size_t size, struct profile **out,
               struct error *error);

/* Appends the rest of a file as it is. Returns 0, the system's error, or -EFBIG past `limit_mb`. */
int load_read_all(int fd, unsigned limit_mb, struct buffer *bytes);

#endif
