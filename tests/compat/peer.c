/* Treats CPUPROFILE as gperftools 2.18 does. It truncates the file at load, marks its descendants
 * by CPUPROFILE_USE_PID, and writes through the same descriptor at exit. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int fd = -1;

int ProfilingIsEnabledForAllThreads(void);
int ProfilingIsEnabledForAllThreads(void) { return fd >= 0; }

__attribute__((constructor)) static void start(void) {
  char path[4096];
  const char *name = getenv("CPUPROFILE");
  if (name == NULL)
    return;
  if (getenv("CPUPROFILE_USE_PID") != NULL)
    (void)snprintf(path, sizeof path, "%s_%d", name, (int)getpid());
  else
    (void)snprintf(path, sizeof path, "%s", name);
  setenv("CPUPROFILE_USE_PID", "1", 1);
  fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

__attribute__((destructor)) static void stop(void) {
  if (fd >= 0)
    dprintf(fd, "the peer's profile\n");
}
