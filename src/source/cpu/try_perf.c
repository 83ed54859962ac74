/* cpuprof-try-perf makes the calls that the perf clock needs. It writes one byte before them, and
 * after them one with the errno value. */
#include "signal/perf_attributes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int try_clock(void) {
  struct perf_event_attr attributes = PERF_CLOCK_ATTRIBUTES;
  attributes.sample_period = 1000000000;
  const struct f_owner_ex owner = {F_OWNER_TID, getpid()};
  const int fd =
      (int)syscall(SYS_perf_event_open, &attributes, getpid(), -1, -1, PERF_FLAG_FD_CLOEXEC);
  const int has_all = fd >= 0 && dup2(fd, STDIN_FILENO) == STDIN_FILENO &&
                      fcntl(fd, F_DUPFD_CLOEXEC, 0) >= 0 && fcntl(fd, F_SETOWN_EX, &owner) == 0 &&
                      fcntl(fd, F_SETSIG, SIGPROF) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0 &&
                      mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED &&
                      ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
  return has_all ? 0 : errno;
}

int main(void) {
  prctl(PR_SET_DUMPABLE, 0); /* so that its death leaves no core file */
  if (write(STDOUT_FILENO, "", 1) != 1)
    return 1;
  const unsigned char result = (unsigned char)try_clock();
  return write(STDOUT_FILENO, &result, 1) != 1;
}
