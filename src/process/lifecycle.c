/* The order of everything that happens at load, fork, exec and exit. This is the one file that
 * knows every layer; the others register nothing. */
#include "process/lifecycle.h"

#include "base/array.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/private_file.h"
#include "collect/names.h"
#include "entry/api/unsaved.h"
#include "entry/gperftools/state.h"
#include "entry/http/listener.h"
#include "entry/http/server.h"
#include "entry/variables/switch.h"
#include "process/actions.h"
#include "process/collector.h"
#include "process/next.h"
#include "process/own_thread.h"
#include "process/profiler.h"
#include "process/self.h"
#include "process/settings.h"
#include "recording/ending.h"
#include "recording/finish.h"
#include "recording/push.h"
#include "signal/notice.h"
#include "signal/perf_event.h"
#include "signal/record.h"
#include "source/host/attach.h"
#include "source/host/threads.h"
#include "source/sampling.h"
#include "source/sites.h"
#include "source/spans/spans.h"
#include "source/threads/dump.h"
#include "source/tree/descendants.h"
#include "source/tree/join.h"
#include "unwind/file_tables.h"
#include "unwind/go.h"
#include "unwind/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
  ON_END = ON_EXIT | ON_DEADLY_SIGNAL,
};

/* An event runs its steps from top to bottom. */
static const struct step {
  unsigned events;
  void (*run)(void);
} steps[] = {
    {ON_LOAD, next_resolve_all},
    {ON_LOAD, own_threads_init},
    {ON_LOAD, modules_init},
    {ON_LOAD, go_find_table},
    {ON_LOAD, private_file_locate},
    {ON_LOAD, child_note_filters},
    {ON_LOAD, profiler_init},
    {ON_LOAD, settings_read},
    {ON_LOAD, names_init},
    {ON_LOAD, sources_attach},

    {ON_HOLD, attach_self},

    /* Threads that may need the host's locks leave before another handler takes those. */
    {ON_FORK_NEARS, sites_close_gate},
    {ON_FORK_NEARS, push_close_gate},

    /* This is also the order in which any thread may take these locks. */
    {ON_FORK_LOCK, collector_lock},
    {ON_FORK_LOCK, sources_lock},
    {ON_FORK_LOCK, threads_lock},
    {ON_FORK_LOCK, actions_lock},
    {ON_FORK_LOCK, memory_lock},
    {ON_FORK_LOCK, perf_events_lock},
    {ON_FORK_UNLOCK, perf_events_unlock},

    {ON_FORK_UNLOCK, memory_unlock},
    {ON_FORK_UNLOCK, actions_unlock},
    {ON_FORK_UNLOCK, threads_unlock},
    {ON_FORK_UNLOCK, sources_unlock},
    {ON_FORK_UNLOCK, collector_unlock},

    {ON_PARENT_GOES_ON, push_open_gate},
    {ON_PARENT_GOES_ON, sites_open_gate},
    {ON_PARENT_GOES_ON, http_server_after_fork},

    /* The child has one thread, with its signals blocked, and none of the parent's timers. */
    {ON_CHILD_RESET, profiler_reset},
    {ON_CHILD_RESET, own_threads_reset},
    {ON_CHILD_RESET, collector_reset},
    {ON_CHILD_RESET, notices_forget},
    {ON_CHILD_RESET, attach_reset},
    {ON_CHILD_RESET, sampling_reset},
    {ON_CHILD_RESET, spans_reset},
    {ON_CHILD_RESET, join_reset},
    {ON_CHILD_RESET, descendants_reset},
    {ON_CHILD_RESET, dumps_reset},
    {ON_CHILD_RESET, sources_reset},
    {ON_CHILD_RESET, ending_reset},
    {ON_CHILD_RESET, drafts_reset},
    {ON_CHILD_RESET, recordings_reset},
    {ON_CHILD_RESET, push_reset},
    {ON_CHILD_RESET, http_server_reset},
    {ON_CHILD_RESET, switch_reset},
    {ON_CHILD_RESET, gperftools_state_reset},
    {ON_CHILD_RESET, unsaved_forget},

    /* The recordings begin before there is a collector, so that fork need not wait for one. */
    {ON_CHILD_BEGINS, sites_reset_gate},
    {ON_CHILD_BEGINS, profiler_inherit_hold},
    {ON_CHILD_BEGINS, join_begin_again},
    {ON_CHILD_BEGINS, recordings_begin_again},

    /* The other threads call the collector, so it stops last and starts first. */
    {ON_SUSPEND, switch_stop_thread},
    {ON_SUSPEND, push_stop_thread},
    {ON_SUSPEND, http_server_stop_threads},
    {ON_SUSPEND, profiler_stop_collector},

    {ON_CHILD_BEGINS, profiler_start_childs_collector},
    {ON_RESUME, profiler_restart_collector},
    {ON_START_THREADS, http_server_start_threads},
    {ON_START_THREADS, push_start_thread},
    {ON_START_THREADS, switch_start_thread},

    {ON_EXEC, join_say_exec},
    {ON_END, join_say_exit},
    {ON_EXEC_FAILED, join_say_running},
    {ON_EXEC, ending_save_so_far},
    {ON_EXIT, ending_save_last},
    {ON_DEADLY_SIGNAL, ending_save_last_quickly},
    {ON_END, http_listener_remove_file},
    {ON_EXEC, push_flush},
    {ON_END, push_flush_last},
    {ON_EXEC | ON_END, notices_send},
    {ON_EXEC | ON_EXIT, ending_wait_if_dying},
    {ON_EXEC_FAILED, ending_call_off},

    {ON_COLLECTOR_CALL, sampling_catch_up},
    {ON_RING_FILLING, sampling_drain},

    /* What follows, such as a change of user, may put the files out of reach. */
    {ON_COLLECTOR_END, ending_flush},
    {ON_COLLECTOR_END, names_release},
};

static int64_t tables_pass(int64_t now_ns) {
  (void)now_ns;
  file_tables_serve(settings.debug_folders);
  return INT64_MAX;
}

/* Each returns how long it can wait for the next pass. */
static int64_t (*const passes[])(int64_t now_ns) = {
    sampling_pass,        join_pass,   descendants_pass,      names_pass,
    tables_pass,          switch_pass, gperftools_state_pass, recordings_pass,
    profiler_end_if_alone};

int64_t lifecycle_pass(int64_t now_ns) {
  int64_t sleep_ns = NS_PER_S / 2;
  for (size_t i = 0; i < COUNT_OF(passes); i++) {
    const int64_t wanted_ns = passes[i](now_ns);
    if (wanted_ns == PROFILER_END_COLLECTOR)
      return -1;
    sleep_ns = wanted_ns < sleep_ns ? wanted_ns : sleep_ns;
  }
  return sleep_ns > 0 ? sleep_ns : 0;
}

void lifecycle_run(enum lifecycle_event event) {
  /* A child of vfork shares our memory, but its end is not ours. */
  if ((event & (ON_EXEC | ON_EXEC_FAILED | ON_END)) != 0 && !profiler_is_held_here())
    return;
  const int saved_errno = errno;
  self.profiler_depth++;
  for (const struct step *step = steps; step < steps + COUNT_OF(steps); step++)
    if ((step->events & event) != 0)
      step->run();
  self.profiler_depth--;
  errno = saved_errno;
}

static uint64_t mask_before_fork; /* under collector_lock */

/* Signals are blocked for the locks' sake. One in the middle of a large fork would also make the
 * kernel start it again. */
static void lock_for_fork(void) {
  const uint64_t mask = signals_block_all();
  lifecycle_run(ON_FORK_LOCK);
  mask_before_fork = mask;
  self.profiler_depth++; /* fork itself may allocate, or wait for locks */
}

static void unlock_after_fork(bool in_child) {
  const uint64_t mask = mask_before_fork;
  lifecycle_run(ON_FORK_UNLOCK);
  if (in_child)
    lifecycle_run(ON_CHILD_RESET);
  self.profiler_depth--;
  signals_restore(mask);
}

static void unlock_in_parent(void) {
  const uintptr_t call = machine_strip_signature((uintptr_t)__builtin_return_address(0)) - 1;
  if (atomic_load_explicit(&recorder.fork_frame, memory_order_relaxed) != call)
    atomic_store_explicit(&recorder.fork_frame, call, memory_order_relaxed);
  unlock_after_fork(false);
}

static void unlock_in_child(void) {
  join_begin_own_work();
  unlock_after_fork(true);
  join_end_own_work();
}
static void fork_nears(void) { lifecycle_run(ON_FORK_NEARS); }
static void parent_goes_on(void) { lifecycle_run(ON_PARENT_GOES_ON); }

static void child_begins(void) {
  lifecycle_run(ON_CHILD_BEGINS);
  if (profiler_is_held() && profiler_may_start_threads())
    lifecycle_run(ON_START_THREADS);
}

void lifecycle_register_fork_locks(void) {
  static atomic_flag is_registered = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set_explicit(&is_registered, memory_order_relaxed))
    NEXT(__register_atfork)(lock_for_fork, unlock_in_parent, unlock_in_child, NULL);
}

/* The handlers are registered now and not at first use: a fork that is under way skips those that
 * are registered during it, and its child would inherit a lock that the first user has taken. */
static void init_once(void) {
  /* An allocator registers its fork handlers on first use. They must come before the second set of
   * ours, so that malloc is unlocked again when a child starts its threads. */
  void *volatile first_use = malloc(1);
  free(first_use);
  lifecycle_register_fork_locks();
  lifecycle_run(ON_LOAD);
  dlerror(); /* the host must not find our failed look-ups there */
  pthread_atfork(fork_nears, parent_goes_on, child_begins);
}

void lifecycle_init(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, init_once);
}
