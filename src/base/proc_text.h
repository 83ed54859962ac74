#ifndef CPUPROF_BASE_PROC_TEXT_H
#define CPUPROF_BASE_PROC_TEXT_H
/* Parses the files "stat" and "syscall" that /proc has for each thread. */

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Fields count from 1, as in proc(5). The second is a name that may hold anything. */
static inline const char *stat_field(const char *text, int number) {
  const char *at = strrchr(text, ')');
  for (int field = 2; at != NULL && field < number; field++)
    at = strchr(at + 1, ' ');
  return at != NULL ? at + 1 : "";
}

/* Where a thread is blocked. */
struct task_wait {
  long syscall; /* -1 outside any, as in a page fault */
  uintptr_t sp, pc;
};

/* False if the thread is running. */
static inline bool task_wait_parse(const char *text, struct task_wait *wait) {
  const char *pc = strrchr(text, ' ');
  const char *sp = pc != NULL ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
  if (sp == NULL)
    return false;
  *wait = (struct task_wait){strtol(text, NULL, 10), strtoul(sp, NULL, 16), strtoul(pc, NULL, 16)};
  return true;
}

#endif
