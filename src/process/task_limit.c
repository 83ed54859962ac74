#include "process/task_limit.h"

#include "base/bulky.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

enum { NEAR_SHARE = 4, LOW_USER_LIMIT = 4096, PATH_BYTES = 1024 };

/* The lowest limit among the process's cgroup and those above it. */
static struct {
  bool is_known;
  long most; /* 0 if there is none */
} group;
static char group_count_path[PATH_BYTES + sizeof "/pids.current"] BULKY;

/* 0 for "max", and for a file that is not there. */
static long read_number(const char *path) {
  char text[32];
  return file_read_small(AT_FDCWD, path, text, sizeof text) > 0 ? strtol(text, NULL, 10) : 0;
}

/* A container may see only the upper or the lower part of the path. */
static void search_upwards(const char *mount, const char *name) {
  static char path[sizeof group_count_path] BULKY;
  const int length = snprintf(path, PATH_BYTES, "%s%.*s", mount, (int)strcspn(name, "\n"), name);
  char *end = length < PATH_BYTES ? path + length : path;
  for (; end != NULL && end >= path + strlen(mount);
       end = memrchr(path, '/', (size_t)(end - path))) {
    stpcpy(end, "/pids.max");
    const long most = read_number(path);
    if (most > 0 && (group.most == 0 || most < group.most)) {
      group.most = most;
      stpcpy(mempcpy(group_count_path, path, (size_t)(end - path)), "/pids.current");
    }
  }
}

void task_limit_prepare(void) {
  static const char first_version[] = ":pids:", second_version[] = "\n0::";
  static char text[4096] BULKY;
  if (group.is_known)
    return;
  group.is_known = true;
  text[0] = '\n';
  if (file_read_small(AT_FDCWD, "/proc/self/cgroup", text + 1, sizeof text - 1) <= 0)
    return;
  const char *line = strstr(text, first_version);
  if (line != NULL)
    search_upwards("/sys/fs/cgroup/pids", line + strlen(first_version));
  else if ((line = strstr(text, second_version)) != NULL)
    search_upwards("/sys/fs/cgroup", line + strlen(second_version));
}

/* The kernel does not tell a user's count, so the machine's stands for it where the limit is low.
 */
static bool user_limit_is_near(void) {
  struct rlimit limit;
  struct sysinfo system;
  return getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur <= LOW_USER_LIMIT &&
         sysinfo(&system) == 0 && system.procs >= limit.rlim_cur / NEAR_SHARE;
}

bool task_limit_is_near(void) {
  task_limit_prepare();
  return user_limit_is_near() ||
         (group.most != 0 && read_number(group_count_path) >= group.most / NEAR_SHARE);
}
