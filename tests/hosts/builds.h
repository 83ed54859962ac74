// For hosts that write new builds of their plugin.
#ifndef BUILDS_H
#define BUILDS_H

#include "plugin.h"

#include <sys/stat.h>

// Writes the plugin with `number` in its build id, if it has one.
static inline void write_build(const char *path, int number) {
  static char *image;
  static size_t size;
  if (image == NULL) {
    char source[PATH_MAX + 8];
    struct stat status;
    snprintf(source, sizeof source, "%s.so", self_path());
    const int fd = open(source, O_RDONLY);
    CHECK_SYS(fd >= 0 && fstat(fd, &status) == 0);
    image = malloc(size = (size_t)status.st_size);
    CHECK_SYS(read(fd, image, size) == (ssize_t)size && close(fd) == 0);
  }
  char *note = memmem(image, 4096, "\x14\0\0\0\3\0\0\0GNU", 12);
  if (note != NULL)
    memcpy(note + 12, &number, sizeof number);
  const int out = open(path, O_WRONLY | O_CREAT | O_EXCL, 0755);
  CHECK(write(out, image, size) == (ssize_t)size, "build %d does not fit on the disk", number);
  close(out);
}

#endif
