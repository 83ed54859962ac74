#include "cli/record/gather.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/private_file.h"
#include "base/status_field.h"
#include "source/cpu/perf_trial.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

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

static void check_kernel_stacks(struct plan *plan) {
  struct error room;
  const struct permits permits = permits_read();
  if (permits.has_kernel)
    return;
  if (permits.perf == BARRIER_NONE || permits.perf == BARRIER_SETTING)
    command_warn("there will be no kernel stacks, as kernel.perf_event_paranoid is %d: run cpuprof "
                 "with sudo, or set that to 1",
                 permits.paranoid);
  else
    command_warn("there will be no kernel stacks, as they need perf, and %s",
                 permits_why_no_perf(&permits, &room));
  plan->is_all_outside = plan->pid_count > 0;
}

int gather_prepare(struct gathering *gathering, struct plan *plan, struct error *error) {
  if (plan->asks_for_kernel)
    check_kernel_stacks(plan);
  struct process_tree_options options = {
      .sampling.clock = plan->is_wall ? CPUPROF_CLOCK_WALL : CPUPROF_CLOCK_AUTO,
      .sampling.keeps_time = plan->keeps_time && plan_is_timed(plan),
      .first_round = 1,
      .holds_files = true,
      .keeps_command_lines = plan->keeps_arguments,
      .is_all_outside = plan->is_all_outside,
      .debug_folders = environment_text("CPUPROFILE_DEBUG_DIRS")};
  for (const struct plan_item *item = plan->items; item < plan->items + plan->item_count; item++) {
    options.kinds |= 1U << gather_kind_of(plan, item);
    if (item->kind->id == KIND_CPU)
      options.sampling.freq = (int)item->rate;
  }
  unsigned sent_kinds = options.kinds;
  if (plan->is_all_outside)
    sent_kinds &= ~(1U << KIND_CPU | 1U << KIND_WALL);
  else if (options.sampling.keeps_time)
    sent_kinds |= CHANNEL_KEEPS_TIME;
  if (sent_kinds != 0 && plan->keeps_arguments)
    sent_kinds |= CHANNEL_WANTS_COMMANDS;
  if (sent_kinds != 0 && plan->wants_python)
    sent_kinds |= CHANNEL_WANTS_PYTHON;
  const int result = inbox_create(&gathering->inbox, sent_kinds, error);
  if (result < 0)
    return result;
  if (!plan->is_all_outside)
    atomic_store(&gathering->inbox.channel->tried_filters, try_filters());
  gathering->is_paused = plan->delay_ns > 0;
  inbox_set_pause(&gathering->inbox, plan->delay_ns > 0, 0);
  gathering->requests = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (gathering->requests < 0)
    return error_system(error, errno, "cannot prepare the thread that collects samples");
  options.cells = channel_cells(gathering->inbox.channel);
  gathering->tree = process_tree_create(&options);
  gathering->outside =
      outside_create(&(struct outside_options){.freq = options.sampling.freq,
                                               .is_wall = plan->is_wall,
                                               .wants_kernel_stacks = plan->is_all_outside,
                                               .wants_python = plan->wants_python,
                                               .prefers_python = !plan->asks_for_kernel,
                                               .leaves_members = !plan->is_all_outside,
                                               .copy_bytes = (size_t)plan->copy_kib << 10,
                                               .debug_folders = options.debug_folders});
  return gathering->tree != NULL && gathering->outside != NULL ? 0 : error_no_memory(error);
}

static void take_messages(struct gathering *gathering) {
  inbox_pass(&gathering->inbox, process_tree_take, gathering->tree);
  outside_deliver(gathering->outside, process_tree_take, gathering->tree);
  const struct tree_counts counts = process_tree_counts(gathering->tree);
  atomic_store(&gathering->sample_count, counts.samples);
  atomic_store(&gathering->process_count, counts.processes);
}

static void *collect(void *argument) {
  struct gathering *gathering = argument;
  for (;;) {
    const uint32_t wakes = inbox_wakes(&gathering->inbox);
    if (atomic_load(&gathering->is_stopping))
      return NULL;
    inbox_set_pause(&gathering->inbox, atomic_load(&gathering->is_paused),
                    atomic_load(&gathering->next_edge_ns));
    if (inbox_has_requests(&gathering->inbox))
      eventfd_write(gathering->requests, 1);
    take_messages(gathering);
    const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    const int64_t pause_ns = process_tree_watch_ticks(gathering->tree, now_ns);
    const int64_t sweep_ns = process_tree_sweep(gathering->tree, now_ns);
    inbox_sleep(&gathering->inbox, wakes, MIN(MIN(pause_ns, sweep_ns), PAUSE_NS));
  }
}

int gather_start(struct gathering *gathering, struct error *error) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int failure = pthread_create(&gathering->thread, NULL, collect, gathering);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  gathering->has_thread = failure == 0;
  return failure == 0
             ? 0
             : error_system(error, failure, "cannot start the thread that collects samples");
}

void gather_set_pause(struct gathering *gathering, bool is_paused, int64_t next_edge_ns) {
  const bool was_paused = atomic_exchange(&gathering->is_paused, is_paused);
  if (atomic_exchange(&gathering->next_edge_ns, next_edge_ns) != next_edge_ns ||
      was_paused != is_paused)
    inbox_wake(&gathering->inbox);
}

static void serve(int pid, void *outside) { outside_consider(outside, pid); }

void gather_serve_requests(struct gathering *gathering) {
  eventfd_t count;
  if (eventfd_read(gathering->requests, &count) == 0)
    inbox_serve_requests(&gathering->inbox, serve, gathering->outside);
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
  outside_end(gathering->outside);
  stop_thread(gathering);
  inbox_set_pause(inbox, true, 0);
  take_messages(gathering);
  take_messages(gathering);
  return process_tree_end(
      gathering->tree, inbox->damaged,
      atomic_load_explicit(&inbox->channel->unsent_sites, memory_order_relaxed));
}

void gather_free(struct gathering *gathering) {
  stop_thread(gathering);
  process_tree_free(gathering->tree);
  outside_free(gathering->outside);
  inbox_free(&gathering->inbox);
  if (gathering->requests > 0)
    close(gathering->requests);
}
