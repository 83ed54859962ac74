#ifndef CPUPROF_SOURCE_OUTSIDE_FAMILY_H
#define CPUPROF_SOURCE_OUTSIDE_FAMILY_H
/* Finds the descendants of some processes, from the list of all. A process's parent is read only
 * once, so a search costs little more than listing /proc. */

#include "source/outside/proc.h"

struct relative {
  uint64_t pid;
  int parent;
  bool is_kin;
  /* The caller's; 0 at first. */
  uint64_t judged;
  int64_t cpu_ns;
};

/* Zero is empty. */
struct family {
  int64_t born_after_ns;        /* on CLOCK_BOOTTIME: an older process is nobody's descendant */
  ARRAY(struct relative) known; /* in order; strangers too */
  proc_ids pids;
};

/* The caller's own process is kin only if it is added here. False without memory. */
bool family_add_root(struct family *family, int pid);

/* Forgets the processes that are gone, and adds the new ones. */
void family_search(struct family *family);

/* Whether the process descends from ours. It reads only that process's ancestors. */
bool family_descends_from_us(int pid);

void family_free(struct family *family);

#endif
