#include "process/warning.h"

#include "base/file.h"
#include "base/valgrind.h"
#include "compat/libc.h"
#include "process/self.h"
#include "signal/notice.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A thread of ours has no stderr of its own. A true duplicate is best, as it shares the host's file
 * offset, but a seccomp filter may kill the process for pidfd_getfd, and systemd's does.
 * Valgrind complains of it. */
static int borrow_stderr(void) {
  const long process = prctl(PR_GET_SECCOMP) == 0 && !valgrind_is_running()
                           ? syscall(SYS_pidfd_open, getpid(), 0)
                           : -1;
  const long fd = process >= 0 ? syscall(SYS_pidfd_getfd, process, STDERR_FILENO, 0) : -1;
  if (process >= 0)
    close((int)process);
  return fd >= 0 ? (int)fd
                 : open("/proc/self/fd/2", O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

void tell_user(const char *line) {
  const int fd = self.has_own_descriptors ? borrow_stderr() : STDERR_FILENO;
  if (fd < 0) { /* a socket cannot be opened by name */
    notice_leave(line, strlen(line));
    return;
  }
  file_write_all(fd, line, strlen(line));
  if (self.has_own_descriptors)
    close(fd);
}

void warn_user(const struct error *error) {
  static const char prefix[] = "cpuprof: ";
  char line[sizeof prefix + sizeof error->text];
  stpcpy(stpcpy(stpcpy(line, prefix), error->text), "\n");
  tell_user(line);
}
