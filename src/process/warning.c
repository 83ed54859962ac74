#include "process/warning.h"

#include "base/file.h"
#include "process/own_thread.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread of ours has no stderr of its own. A true duplicate shares the host's file offset. */
static int borrow_stderr(void) {
  const long process = syscall(SYS_pidfd_open, getpid(), 0);
  const long fd = process >= 0 ? syscall(SYS_pidfd_getfd, process, STDERR_FILENO, 0) : -1;
  if (process >= 0)
    close((int)process);
  return fd >= 0 ? (int)fd
                 : open("/proc/self/fd/2", O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

void tell_user(const char *line) {
  const bool borrows = own_thread_has_own_descriptors();
  const int fd = borrows ? borrow_stderr() : STDERR_FILENO;
  file_write_all(fd, line, strlen(line));
  if (borrows && fd >= 0)
    close(fd);
}

void warn_user(const struct error *error) {
  static const char prefix[] = "cpuprof: ";
  char line[sizeof prefix + sizeof error->text];
  stpcpy(stpcpy(stpcpy(line, prefix), error->text), "\n");
  tell_user(line);
}
