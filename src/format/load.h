/* Reads a profile of any known format, packed with gzip or zstd or not. The content decides. */
#ifndef CPUPROF_FORMAT_LOAD_H
#define CPUPROF_FORMAT_LOAD_H

#include "base/error.h"
#include "profile/profile.h"

enum { LOAD_MAX_MB = 512 }; /* of a file, and of what it unpacks to */

/* The caller owns *out. The path may be a pipe. Fails with the system's error, -EBADMSG or -EFBIG,
 * and a message that names the file, the place and the cause. */
int load_file(const char *path, struct profile **out, struct error *error);

/* The same from memory. `name` is for the messages. */
int load_bytes(const char *name, const uint8_t *bytes, size_t size, struct profile **out,
               struct error *error);

#endif
