/* What record's options ask for: which processes, when, which kinds of profile, at what rates, into
 * which files. */
#ifndef CPUPROF_CLI_RECORD_PLAN_H
#define CPUPROF_CLI_RECORD_PLAN_H

#include "base/arena.h"
#include "cli/command.h"
#include "profile/kind.h"

enum { PLAN_MAX_KINDS = 4, PLAN_MAX_OUTPUTS = 8, PLAN_MAX_PIDS = 4096 };

/* What the command knows about a kind, besides its entry in kind_names. */
struct plan_kind {
  enum kind id;
  const char *wrappers; /* the library that it needs besides libcpuprof, or NULL */
  const char *rate_option;

  long most_rate, default_rate; /* a default of 0 is left to the library */
};

struct plan_item {
  const struct plan_kind *kind;
  long rate;
  const char *outputs[PLAN_MAX_OUTPUTS];
  size_t output_count;
  const char *page; /* the output to open in a browser, or NULL */
};

/* Zero is empty. */
struct plan {
  struct plan_item items[PLAN_MAX_KINDS]; /* in the order cpu, heap, block, holders */
  size_t item_count;
  bool is_wall, asks_for_kernel, keeps_time, keeps_arguments, wants_python;
  bool is_all_outside;           /* no process samples its own time */
  int64_t delay_ns, duration_ns; /* or 0 */
  long copy_kib;                 /* or 0 */
  int pids[PLAN_MAX_PIDS];       /* to attach to; none if we start a program */
  size_t pid_count;
  struct arena texts;
};

/* Whether it records CPU or wall time. */
static inline bool plan_is_timed(const struct plan *plan) {
  return plan->items[0].kind->id == KIND_CPU;
}

/* Whether it records allocations or waits for locks. */
static inline bool plan_counts_events(const struct plan *plan) {
  return plan->items[plan->item_count - 1].kind->id != KIND_CPU;
}

/* Fills the plan from the options, and checks that every file can be written. Returns an exit
 * status, and has said why if it is not STATUS_OK. Call plan_free either way. */
int plan_make(struct plan *plan, const struct arguments *arguments);
void plan_free(struct plan *plan);

#endif
