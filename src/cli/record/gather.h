#ifndef CPUPROF_CLI_RECORD_GATHER_H
#define CPUPROF_CLI_RECORD_GATHER_H
/* Collects the samples of the whole tree of processes, on a thread, while the recording lasts. They
 * come from the members of the channel, and from the main thread's sampling from outside. */

#include "cli/record/plan.h"
#include "collect/tree/inbox.h"
#include "collect/tree/tree.h"
#include "source/outside/outside.h"

#include <pthread.h>

/* Zero is empty. */
struct gathering {
  struct inbox inbox;
  struct process_tree *tree;
  struct outside *outside;
  int requests; /* a descriptor that is readable when members have asked for something; or 0 */
  pthread_t thread;
  bool has_thread;
  /* The main thread sets the first three, and the collecting one the rest. */
  _Atomic bool is_stopping, is_paused;
  _Atomic int64_t next_edge_ns;
  _Atomic int64_t sample_count, process_count;
};

/* The kind that an item of the plan records. */
enum kind gather_kind_of(const struct plan *plan, const struct plan_item *item);

/* Makes the channel and the sampler. If --kernel is not allowed, it says so and changes the plan.
 */
int gather_prepare(struct gathering *gathering, struct plan *plan, struct error *error);
int gather_start(struct gathering *gathering, struct error *error);
/* As inbox_set_pause. */
void gather_set_pause(struct gathering *gathering, bool is_paused, int64_t next_edge_ns);
/* Attaches to the processes that members have asked for. */
void gather_serve_requests(struct gathering *gathering);
/* Stops all sampling, takes the last messages and ends the tree. False if none has ever come. */
bool gather_end(struct gathering *gathering);
void gather_free(struct gathering *gathering);

#endif
