#ifndef CPUPROF_SOURCE_OUTSIDE_PERMITS_H
#define CPUPROF_SOURCE_OUTSIDE_PERMITS_H
/* Which ways of sampling another process this machine allows us, and what would allow more. */

#include "base/error.h"

#include <stdbool.h>

/* What forbids a way. */
enum barrier {
  BARRIER_NONE,
  BARRIER_SETTING, /* kernel.perf_event_paranoid, or kernel.yama.ptrace_scope */
  BARRIER_FILTER,  /* seccomp */
  BARRIER_SYSTEM,  /* the kernel lacks it, or a security module refuses it */
  BARRIER_CHOICE,  /* CPUPROFILE_CLOCK=timer */
};

struct permits {
  enum barrier perf;
  enum barrier ptrace; /* for a process that is not our descendant */
  bool has_kernel;     /* perf may sample in the kernel */
  int paranoid, ptrace_scope;
  bool is_root;
};

/* Where a seccomp filter is in force, the calls are tried in a child, since it may kill for them.
 */
struct permits permits_read(void);

/* Why a way is forbidden, as a clause. */
const char *permits_why_no_perf(const struct permits *permits, struct error *room);
const char *permits_why_no_ptrace(const struct permits *permits, struct error *room);

/* The one command or change that would allow attaching, when the ways that would do are forbidden.
 */
const char *permits_remedy(const struct permits *permits, bool needs_ptrace);

/* Whether we may look at this process at all. Sets *pid to its process if it is a thread's id.
 * Returns 0, or a negative errno value with the cause. */
int permits_check_process(int *pid, struct error *error);

#endif
