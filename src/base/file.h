/* Reading files, and writing them so that they appear whole or not at all. No stdio, no malloc. */
#ifndef CPUPROF_BASE_FILE_H
#define CPUPROF_BASE_FILE_H

#include "base/error.h"

#include <stddef.h>
#include <sys/types.h>

/* Writes a hidden temporary file beside `path` and renames it into place. On failure the old file
 * is untouched and the temporary one is gone. A symbolic link is followed, not replaced; a device,
 * pipe or socket is written directly. Never raises SIGPIPE or SIGXFSZ in the caller. */
int file_write(const char *path, const void *bytes, size_t size, struct error *error);

/* Writes everything, through short writes and EINTR. Returns 0 or a negative errno value. */
int file_write_all(int fd, const void *bytes, size_t size);

/* Reads up to capacity - 1 bytes of a small file, such as one in /proc, and adds a terminator.
 * `directory` is as for openat. Returns the length or a negative errno value. */
ssize_t file_read_small(int directory, const char *path, char *text, size_t capacity);

#endif
