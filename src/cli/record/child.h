/* Runs the program to be profiled, and passes on to it the signals that we get. */
#ifndef CPUPROF_CLI_RECORD_CHILD_H
#define CPUPROF_CLI_RECORD_CHILD_H

#include "cli/record/program.h"

#include <signal.h>
#include <stdint.h>

struct run {
  sigset_t first_mask;
  int status;     /* as a shell gives it */
  int signal;     /* that ended the program, or 0 */
  bool outlived;  /* a descendant was still running at the end */
  int64_t cpu_ns; /* of all the processes that ended */
  int64_t time_ns, duration_ns;
};

/* Blocks the signals that are passed on. They stay blocked after the run, so that a late one cannot
 * end us before the profile is written and the temporary folder removed. */
void run_prepare(struct run *run);

/* Waits for the program, and up to a second more for its descendants. Returns 0, or a negative
 * errno value if it could not be started. */
int run_program(struct run *run, const struct program *program, char *const *argv,
                char *const *environment);

#endif
