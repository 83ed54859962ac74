/* Appends to the file $CPU_METER the nanoseconds that the system has counted for the program's own
 * threads, and for the profiler's. Preloaded ahead of the profiler, its destructor runs first:
 * while the collector is alive, and before the profile is written. */
#include "live/support/burn.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The kernel's encoding of a thread's CPU clock, which libc offers only for a pthread_t. */
static clockid_t thread_clock(long tid) { return (clockid_t)(~(unsigned)tid << 3 | 6); }

static bool thread_is_collector(const char *tid) {
  char path[PATH_MAX], name[32];
  snprintf(path, sizeof path, "/proc/self/task/%s/comm", tid);
  FILE *file = fopen(path, "r");
  if (!file)
    return false;
  bool found = fgets(name, sizeof name, file) && strncmp(name, "cpuprof", strlen("cpuprof")) == 0;
  fclose(file);
  return found;
}

static int64_t collector_ns(void) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks)
    return 0;
  int64_t total_ns = 0;
  for (const struct dirent *task; (task = readdir(tasks));)
    if (task->d_name[0] != '.' && thread_is_collector(task->d_name))
      total_ns += cpu_clock_ns(thread_clock(strtol(task->d_name, NULL, 10)));
  closedir(tasks);
  return total_ns;
}

__attribute__((destructor)) static void meter_write(void) {
  int64_t profiler_ns = collector_ns();
  int64_t own_ns = cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - profiler_ns;
  const char *path = getenv("CPU_METER");
  FILE *file = path ? fopen(path, "a") : NULL;
  if (!file)
    return;
  fprintf(file, "%" PRId64 " %" PRId64 "\n", own_ns, profiler_ns);
  fclose(file);
}
