#include "process/task_files.h"

#include "base/file.h"
#include "base/status_field.h"
#include "base/valgrind.h"
#include "signal/forward.h"
#include "signal/weight.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TASKS "/proc/self/task"

int tasks_count(void) {
  struct stat info;
  return stat(TASKS, &info) == 0 ? (int)info.st_nlink - 2 : -1;
}

bool tasks_visit(void (*visit)(int tid, void *context), void *context) {
  const int folder = open(TASKS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0)
    return false;
  _Alignas(struct dirent64) char entries[4096];
  for (ssize_t size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (ssize_t at = 0; at < size; at += ((const struct dirent64 *)(entries + at))->d_reclen) {
      const long tid = strtol(entries + at + offsetof(struct dirent64, d_name), NULL, 10);
      if (tid > 0)
        visit((int)tid, context);
    }
  }
  close(folder);
  return true;
}

static bool read_task_file(int tid, const char *name, char *text, size_t capacity) {
  char path[64];
  snprintf(path, sizeof path, TASKS "/%d/%s", tid, name);
  return file_read_small(AT_FDCWD, path, text, capacity) > 0;
}

char task_read_state(int tid) {
  enum { STATE = 3 };
  char text[128];
  return *(read_task_file(tid, "stat", text, sizeof text) ? stat_field(text, STATE) : "");
}

bool task_is_runnable(int tid) {
  const char state = task_read_state(tid);
  return state == 'R' || state == '\0';
}

bool task_read_name(int tid, char *name, size_t capacity) {
  if (!read_task_file(tid, "comm", name, capacity))
    return false;
  name[strlen(name) - 1] = '\0'; /* the newline */
  return true;
}

bool task_read_wait(int tid, struct task_wait *wait) {
  char text[256];
  return read_task_file(tid, "syscall", text, sizeof text) && task_wait_parse(text, wait);
}

enum task_mask task_read_mask(int tid) {
  enum { STATE = 3, BLOCKED = 32 };
  char text[1024];
  struct task_wait wait;
  const int64_t cpu_ns = weight_clock_of_ns(tid);
  if (!read_task_file(tid, "stat", text, sizeof text))
    return TASK_SEEMS_OPEN;
  const char state = *stat_field(text, STATE);
  if (state != 'Z' && valgrind_is_running()) /* it blocks all signals, and looks for them itself */
    return TASK_ACCEPTS;
  if (state == 'Z' || (strtoull(stat_field(text, BLOCKED), NULL, 10) & signal_bit(SIGPROF)) != 0)
    return TASK_REFUSES;
  if (state != 'S' || !task_read_wait(tid, &wait))
    return TASK_SEEMS_OPEN;
  if (wait.syscall == SYS_rt_sigtimedwait)
    return TASK_REFUSES;
  /* If it has run, the mask and the call may be of two different sleeps. */
  return weight_clock_of_ns(tid) == cpu_ns ? TASK_ACCEPTS : TASK_SEEMS_OPEN;
}

int64_t task_count_sleeps(int tid) {
  char path[64];
  snprintf(path, sizeof path, TASKS "/%d/status", tid);
  return status_field(path, "\nvoluntary_ctxt_switches:\t");
}

bool tasks_leader_has_ended(int *status) {
  enum { STATE = 3, EXIT_CODE = 52 };
  char text[1024];
  if (!read_task_file(getpid(), "stat", text, sizeof text) || *stat_field(text, STATE) != 'Z')
    return false;
  *status = (int)(strtol(stat_field(text, EXIT_CODE), NULL, 10) >> 8 & 0xff);
  return true;
}
