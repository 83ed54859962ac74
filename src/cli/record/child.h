/* The command's signals and children. It runs the program to be profiled, if there is one, and
 * passes on to it the signals that we get. */
#ifndef CPUPROF_CLI_RECORD_CHILD_H
#define CPUPROF_CLI_RECORD_CHILD_H

#include "base/error.h"
#include "cli/record/program.h"

#include <signal.h>
#include <stdint.h>

struct run {
  sigset_t first_mask, awaited;
  struct sigaction first_child_action;
  int signals; /* a descriptor that is readable when one of those is pending */
  int child;   /* or 0 */
  int link;    /* to the child, until it is released */
  bool has_strangers;
  int64_t earlier_cpu_ns;

  bool is_interrupted; /* there is no child, and a signal has asked us to end */
  bool has_children;   /* of any kind, as of the last run_attend */
  int64_t ended_ns;    /* the program's end on CLOCK_MONOTONIC, or 0 */
  int status;          /* as a shell gives it */
  int signal;          /* that ended the program, or 0 */

  /* run_conclude sets these. */
  bool outlived;  /* the program or a descendant is still running */
  int64_t cpu_ns; /* of all the processes that ended */
};

/* Blocks the signals that are passed on. They stay blocked after the run, so that a late one cannot
 * end us before the profile is written and the temporary folder removed. */
int run_prepare(struct run *run, struct error *error);

/* Forks a child that waits to be released. These two return 0 or a negative errno value. */
int run_fork(struct run *run, const struct program *program, char *const *argv,
             char *const *environment);
/* Lets the child exec, and waits until it has. */
int run_release(struct run *run);

/* Acts on pending signals and on children that have ended, without waiting. */
void run_attend(struct run *run);
/* Whether run_attend has a child to act on. */
bool run_has_news(void);

/* Call it when the recording is over. */
void run_conclude(struct run *run);
/* Goes on attending until the program has ended. */
void run_await_end(struct run *run);

#endif
