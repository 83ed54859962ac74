#include "cli/record/gather.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/private_file.h"
#include "base/status_field.h"
#include "source/cpu/perf_trial.h"

#include <limits.h>

/* A ring that fills up wakes the thread sooner. */
#define PAUSE_NS (250 * NS_PER_MS)

enum kind gather_kind_of(const struct plan *plan, const struct plan_item *item) {
  return item->kind->id == KIND_CPU && plan->is_wall ? KIND_WALL : item->kind->id;
}

/* The processes inherit our seccomp filters, so one trial serves all that add none. */
static int32_t try_filters(void) {
  char program[PATH_MAX];
  const int32_t filters = (int32_t)status_field(OWN_STATUS, STATUS_FILTERS);
  if (filters <= 0 || private_file_find(PERF_TRIAL_PROGRAM, program, NULL) < 0)
    return 0;
  const int result = perf_trial_run(program);
  if (result == PERF_TRIAL_NOT_RUN)
    return 0;
  return result == PERF_TRIAL_KILLED ? -filters : filters;
}

int gather_prepare(struct gathering *gathering, const struct plan *plan, struct error *error) {
  struct process_tree_options options = {
      .sampling.clock = plan->is_wall ? CPUPROF_CLOCK_WALL : CPUPROF_CLOCK_AUTO,
      .first_round = 1,
      .holds_files = true,
      .debug_folders = environment_text("CPUPROFILE_DEBUG_DIRS")};
  for (const struct plan_item *item = plan->items; item < plan->items + plan->item_count; item++) {
    options.kinds |= 1U << gather_kind_of(plan, item);
    if (item->kind->id == KIND_CPU)
      options.sampling.freq = (int)item->rate;
  }
  const int result = inbox_create(&gathering->inbox, options.kinds, error);
  if (result < 0)
    return result;
  atomic_store(&gathering->inbox.channel->tried_filters, try_filters());
  options.cells = channel_cells(gathering->inbox.channel);
  gathering->tree = process_tree_create(&options);
  return gathering->tree != NULL ? 0 : error_no_memory(error);
}

static void *collect(void *argument) {
  struct gathering *gathering = argument;
  for (;;) {
    const uint32_t wakes = inbox_wakes(&gathering->inbox);
    if (atomic_load(&gathering->is_stopping))
      return NULL;
    inbox_pass(&gathering->inbox, process_tree_take, gathering->tree);
    const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    const int64_t pause_ns = process_tree_watch_ticks(gathering->tree, now_ns);
    process_tree_sweep(gathering->tree, now_ns);
    inbox_sleep(&gathering->inbox, wakes, pause_ns < PAUSE_NS ? pause_ns : PAUSE_NS);
  }
}

int gather_start(struct gathering *gathering, struct error *error) {
  const int failure = pthread_create(&gathering->thread, NULL, collect, gathering);
  gathering->has_thread = failure == 0;
  return failure == 0
             ? 0
             : error_system(error, failure, "cannot start the thread that collects samples");
}

static void stop_thread(struct gathering *gathering) {
  if (!gathering->has_thread)
    return;
  atomic_store(&gathering->is_stopping, true);
  inbox_wake(&gathering->inbox);
  pthread_join(gathering->thread, NULL);
  gathering->has_thread = false;
}

bool gather_end(struct gathering *gathering) {
  struct inbox *inbox = &gathering->inbox;
  stop_thread(gathering);
  inbox_pass(inbox, process_tree_take, gathering->tree);
  inbox_pass(inbox, process_tree_take, gathering->tree);
  return process_tree_end(
      gathering->tree, inbox->damaged,
      atomic_load_explicit(&inbox->channel->unsent_sites, memory_order_relaxed));
}

void gather_free(struct gathering *gathering) {
  stop_thread(gathering);
  process_tree_free(gathering->tree);
  inbox_free(&gathering->inbox);
}
