/* Runs a program so that the host does not notice: it gets no SIGCHLD, wait() finds nothing, no
 * fork handler runs and no page table is copied. The program inherits no descriptor, and the host's
 * table gains none. Nothing here calls malloc or takes a lock. */
#ifndef CPUPROF_BASE_CHILD_H
#define CPUPROF_BASE_CHILD_H

#include "base/buffer.h"

enum { CHILD_OUTPUT_MAX = 256 << 20 };

struct child_request {
  const char *const *arguments;   /* the program's path first, NULL last */
  const char *const *environment; /* likewise ended */
  const struct buffer *input;
  int64_t deadline_ns; /* on CLOCK_MONOTONIC; the program is then killed */
};

/* What the program wrote to stdout, however it ended. It has no terminator. */
struct child_output {
  const char *text;
  size_t size;
};

/* Notes the seccomp filters that the process was started with. Call it at load. */
void child_note_filters(void);
bool child_started_under_filter(void);

/* Whether the thread with this id, or the caller for 0, may call child_run. It may not after a
 * filter was added, which might answer with death, nor after unshare(CLONE_NEWPID), where a child
 * would use up the new namespace. It reads /proc. */
bool child_is_allowed(int tid);

/* Waits for the program with all signals blocked, and needs little stack. Returns 0 once it has
 * run, with any status, or -ETIMEDOUT, or the reason why it did not run. In every case the caller
 * frees `output`. */
int child_run(const struct child_request *request, struct child_output *output);
void child_output_free(struct child_output *output);

#endif
