/* Runs a function in a forked child, for work that may not end by itself or cannot be interrupted.
 * The command must have only one thread. */
#ifndef CPUPROF_CLI_ERRAND_H
#define CPUPROF_CLI_ERRAND_H

#include <stddef.h>
#include <stdint.h>

struct errand {
  void (*work)(void *context);  /* in the child */
  void (*watch)(void *context); /* in the parent, ten times a second; or NULL */
  void *context;
  int64_t deadline_ns; /* on CLOCK_MONOTONIC */
};

/* Zeroed memory in which the child can leave its results, or NULL. Free it with munmap. */
void *errand_share(size_t size);

/* Returns 0 if the work was finished, and -ECHILD if the child died. The child is killed at the
 * deadline (-ETIMEDOUT), and when a blocked signal asks the command to end (-EINTR). That signal
 * stays pending. */
int errand_run(const struct errand *errand);

#endif
