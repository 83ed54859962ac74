#ifndef CPUPROF_CLI_RECORD_WATCH_H
#define CPUPROF_CLI_RECORD_WATCH_H
/* The command's main thread while it records. It samples from outside, keeps --delay and
 * --duration, attends to signals and children, and shows the progress. */

#include "cli/record/child.h"
#include "cli/record/gather.h"

/* Why a recording ended. */
enum watch_end { WATCH_ENDED, WATCH_INTERRUPTED, WATCH_TIMED_OUT };

/* Zero but for the first three. */
struct watch {
  const struct plan *plan;
  struct gathering *gathering;
  struct run *run;

  bool has_begun;
  enum watch_end end;
  int64_t time_ns, duration_ns; /* of the recording; the first is since the epoch */
  int64_t born_after_ns;        /* see outside_watch_descendants */
  int64_t began_ns, next_progress_ns;
};

/* Checks the plan's processes, and attaches to them unless there is a delay. */
int watch_attach(struct watch *watch, struct error *error);

/* Lets the run's child exec, and first attaches to it if `is_foreign` or if the plan samples all
 * from outside. Returns 0, or the negative errno value with which the exec failed. */
int watch_release_child(struct watch *watch, bool is_foreign);

/* Returns when the recording is over: 0, or a negative errno value if attaching failed. */
int watch_record(struct watch *watch, struct error *error);

#endif
