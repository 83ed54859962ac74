#include "cli/errand.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WATCH_MS = 100 };

void *errand_share(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return memory != MAP_FAILED ? memory : NULL;
}

static bool end_is_asked_for(void) {
  sigset_t pending;
  return sigpending(&pending) == 0 &&
         (sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1 ||
          sigismember(&pending, SIGQUIT) == 1 || sigismember(&pending, SIGHUP) == 1);
}

/* The child writes one byte when it has finished. */
static int await_child(const struct errand *errand, int fd) {
  for (;;) {
    char byte;
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WATCH_MS) > 0)
      return read(fd, &byte, 1) == 1 ? 0 : -ECHILD;
    if (clock_read_ns(CLOCK_MONOTONIC) >= errand->deadline_ns)
      return -ETIMEDOUT;
    if (end_is_asked_for())
      return -EINTR;
    if (errand->watch != NULL)
      errand->watch(errand->context);
  }
}

int errand_run(const struct errand *errand) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return -errno;
  const pid_t parent = getpid(), child = fork();
  if (child == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
      _exit(1);
    errand->work(errand->context);
    _exit(write(ends[1], "", 1) != 1);
  }
  int result = child < 0 ? -errno : 0;
  close(ends[1]);
  if (child > 0) {
    result = await_child(errand, ends[0]);
    if (result == -ETIMEDOUT || result == -EINTR)
      kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
  }
  close(ends[0]);
  return result;
}
