/* Reading files, and writing them so that they appear whole or not at all. No stdio, no malloc. */
#ifndef CPUPROF_BASE_FILE_H
#define CPUPROF_BASE_FILE_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Writes a hidden temporary file beside `path` and renames it into place. On failure the old file
 * is untouched and the temporary one is gone. A symbolic link is followed, not replaced; a device,
 * a pipe that has a reader, or an open descriptor such as /dev/stdout is written directly. A new
 * file obeys the umask and a replaced one keeps its mode. Never raises SIGPIPE or SIGXFSZ. */
int file_write(const char *path, const void *bytes, size_t size, struct error *error);

/* Writes everything, through short writes and EINTR, without raising SIGPIPE or SIGXFSZ. Returns 0
 * or a negative errno value. */
int file_write_all(int fd, const void *bytes, size_t size);

/* Reads up to capacity - 1 bytes of a small file, such as one in /proc, and adds a terminator.
 * `directory` is as for openat. Returns the length or a negative errno value. */
ssize_t file_read_small(int directory, const char *path, char *text, size_t capacity);

/* Copies `path`, behind the current folder if it is relative, so that it still holds after the host
 * changes folder. Returns 0 or a negative errno value, which is -ENAMETOOLONG if it does not fit.
 */
int file_make_absolute(const char *path, char *absolute, size_t capacity);

/* The steps of file_write, for a writer that keeps the descriptor or chooses its own rename. */

/* Where a path leads once symbolic links are followed. */
struct file_target {
  int directory; /* an O_PATH descriptor */
  char name[NAME_MAX + 1];
  mode_t mode;    /* 0 when nothing has that name yet */
  bool is_stream; /* not a regular file: write to it, never rename over it */
};

/* Returns 0, or a negative errno value with nothing left to close. A folder is -EISDIR. */
int file_target_open(struct file_target *target, const char *path);
void file_target_close(struct file_target *target);

enum { FILE_TEMPORARY_NAME_MAX = 80 };

/* Creates a new hidden file in `directory`, named after `target`, which has no slash. Fills `name`
 * and returns a close-on-exec descriptor for writing, or a negative errno value. The caller closes
 * it, and renames or unlinks the file. */
int file_create_temporary(int directory, const char *target, char name[FILE_TEMPORARY_NAME_MAX]);

#endif
