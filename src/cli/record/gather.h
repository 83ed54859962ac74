#ifndef CPUPROF_CLI_RECORD_GATHER_H
#define CPUPROF_CLI_RECORD_GATHER_H
/* Collects the samples of the whole tree of processes, on a thread, while the program runs. */

#include "cli/record/plan.h"
#include "collect/tree/inbox.h"
#include "collect/tree/tree.h"

#include <pthread.h>

/* Zero is empty. */
struct gathering {
  struct inbox inbox;
  struct process_tree *tree;
  pthread_t thread;
  bool has_thread;
  _Atomic bool is_stopping;
};

/* The kind that an item of the plan records. */
enum kind gather_kind_of(const struct plan *plan, const struct plan_item *item);

/* Makes the channel. */
int gather_prepare(struct gathering *gathering, const struct plan *plan, struct error *error);
/* The thread inherits the caller's signal mask. */
int gather_start(struct gathering *gathering, struct error *error);
/* Takes the last messages and ends the tree. False if no process has joined. */
bool gather_end(struct gathering *gathering);
void gather_free(struct gathering *gathering);

#endif
