/* Reads a number from a status file of /proc. It is safe in a signal handler. */
#ifndef CPUPROF_BASE_STATUS_FIELD_H
#define CPUPROF_BASE_STATUS_FIELD_H

#include "base/syscall.h"

#include <fcntl.h>

#define OWN_STATUS "/proc/thread-self/status"
/* The number of seccomp filters, from Linux 5.9 on. */
#define STATUS_FILTERS "\nSeccomp_filters:\t"

/* The number right after `key`, which begins with a newline. -1 if there is none. */
static inline long status_field(const char *path, const char *key) {
  const long fd = machine_syscall(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0);
  char text[256] = {0};
  const char *wanted = key;
  long number = -1;
  for (long size = 0, at = 0; fd >= 0; at++) {
    if (at == size) {
      at = 0;
      size = machine_syscall(SYS_read, fd, (long)text, sizeof text, 0);
    }
    if (size <= 0 || (*wanted == '\0' && (text[at] < '0' || text[at] > '9')))
      break;
    if (*wanted == '\0')
      number = (number < 0 ? 0 : 10 * number) + text[at] - '0';
    else
      wanted = text[at] == *wanted ? wanted + 1 : key + (text[at] == '\n');
  }
  if (fd >= 0)
    machine_syscall(SYS_close, fd, 0, 0, 0);
  return number;
}

#endif
