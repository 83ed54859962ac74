#include "process/profiler.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/syscall.h"
#include "process/actions.h"
#include "process/collector.h"
#include "process/lifecycle.h"
#include "process/own_thread.h"
#include "process/task_files.h"
#include "process/task_limit.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

/* A fork takes neither lock: the child resets all that they guard. */
static struct lock holds_lock;             /* over starting and stopping the collector */
static struct lock suspension_lock;        /* from a suspension to its end */
static int cancel_state_before_suspending; /* under suspension_lock */

/* All relaxed. `holds` changes under holds_lock. */
static _Atomic int holds, late_releases, owner_pid;
static _Atomic bool is_held_for_good, is_watching, spares_tasks, keeps_sparing;

static bool has_thread_sanitizer;

bool profiler_wants_collector(void) {
  return atomic_load_explicit(&holds, memory_order_relaxed) > 0;
}
bool profiler_is_watching(void) { return atomic_load_explicit(&is_watching, memory_order_relaxed); }
bool profiler_is_held(void) { return profiler_wants_collector() || profiler_is_watching(); }

bool profiler_owns_process(void) {
  return atomic_load_explicit(&owner_pid, memory_order_relaxed) == machine_pid();
}

bool profiler_is_held_here(void) { return profiler_is_held() && profiler_owns_process(); }

bool profiler_goes_without_threads(void) {
  return atomic_load_explicit(&spares_tasks, memory_order_relaxed) && !collector_is_running();
}

void profiler_spare_tasks(void) {
  const bool is_near = task_limit_is_near();
  atomic_store_explicit(&spares_tasks, is_near, memory_order_relaxed);
  if (is_near)
    collector_let_handlers_drain();
}

void profiler_keep_sparing(bool keeps) {
  atomic_store_explicit(&keeps_sparing, keeps, memory_order_relaxed);
}

static int install_handler(struct error *error) {
  if (!profiler_owns_process())
    return error_set(error, ENOTSUP, "this process was made without fork(): it cannot be profiled");
  const int result = actions_watch(SIGPROF);
  return result < 0 ? error_system(error, -result, "cannot install the SIGPROF handler") : 0;
}

int profiler_watch(struct error *error) {
  const int result = install_handler(error);
  if (result == 0) {
    atomic_store_explicit(&is_watching, true, memory_order_relaxed);
    lifecycle_run(ON_HOLD);
  }
  return result;
}

/* A process that spares tasks gets a collector if more than its files is asked for. */
static int start_collector(struct error *error) {
  int result = install_handler(error);
  if (result < 0)
    return result;
  if (profiler_wants_collector() && profiler_goes_without_threads() && !has_thread_sanitizer &&
      !atomic_load_explicit(&keeps_sparing, memory_order_relaxed))
    collector_start();
  else if (!profiler_wants_collector() && !profiler_goes_without_threads())
    result = collector_start();
  if (result < 0)
    return error_system(error, -result, "cannot start the collector thread");
  return 0;
}

int profiler_hold(struct error *error) {
  lifecycle_init();
  lock_acquire(&holds_lock);
  const int result = start_collector(error);
  if (result == 0)
    atomic_fetch_add_explicit(&holds, 1, memory_order_relaxed);
  lock_release(&holds_lock);
  if (result == 0)
    lifecycle_run(ON_HOLD);
  return result;
}

void profiler_release(void) {
  lock_acquire(&holds_lock);
  const int count = 1 + atomic_exchange_explicit(&late_releases, 0, memory_order_relaxed);
  if (atomic_fetch_sub_explicit(&holds, count, memory_order_relaxed) == count)
    collector_stop();
  lock_release(&holds_lock);
}

void profiler_release_later(void) {
  atomic_fetch_add_explicit(&late_releases, 1, memory_order_relaxed);
}

int profiler_hold_for_good(struct error *error) {
  const int result = profiler_hold(error);
  task_limit_prepare();
  if (result == 0 && atomic_exchange_explicit(&is_held_for_good, true, memory_order_relaxed))
    profiler_release();
  return result;
}

void profiler_suspend_threads(void) {
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  lock_acquire(&suspension_lock);
  cancel_state_before_suspending = cancel_state;
  lifecycle_run(ON_SUSPEND);
}

void profiler_resume_threads(void) {
  const int cancel_state = cancel_state_before_suspending;
  lifecycle_run(ON_RESUME);
  if (!profiler_goes_without_threads())
    lifecycle_run(ON_START_THREADS);
  lock_release(&suspension_lock);
  pthread_setcancelstate(cancel_state, NULL);
}

void profiler_init(void) {
  has_thread_sanitizer = dlsym(RTLD_DEFAULT, "__tsan_init") != NULL;
  atomic_store_explicit(&owner_pid, machine_pid(), memory_order_relaxed);
}

void profiler_reset(void) {
  holds_lock = suspension_lock = (struct lock){0};
  atomic_store_explicit(&holds, 0, memory_order_relaxed);
  atomic_store_explicit(&late_releases, 0, memory_order_relaxed);
  atomic_store_explicit(&owner_pid, machine_pid(), memory_order_relaxed);
}

/* This cannot fail, because callers do the collector's work where there is none. */
void profiler_inherit_hold(void) {
  if (atomic_load_explicit(&is_held_for_good, memory_order_relaxed)) {
    atomic_fetch_add_explicit(&holds, 1, memory_order_relaxed);
    profiler_spare_tasks();
  }
  if (profiler_is_held())
    lifecycle_run(ON_HOLD);
}

/* ThreadSanitizer ends a child that starts a thread, if its parent had more than one. */
bool profiler_may_start_threads(void) {
  return collector_is_running() || (!profiler_wants_collector() && !has_thread_sanitizer);
}

static void start_or_do_without(void) {
  if (profiler_wants_collector() && !collector_is_running() && !profiler_goes_without_threads() &&
      collector_start() < 0)
    collector_let_handlers_drain();
}

void profiler_start_childs_collector(void) {
  if (!has_thread_sanitizer)
    start_or_do_without();
}

void profiler_stop_collector(void) {
  lock_acquire(&holds_lock);
  collector_stop();
}

/* In a new pid namespace no thread can start. Callers then do the collector's work. */
void profiler_restart_collector(void) {
  start_or_do_without();
  lock_release(&holds_lock);
}

static bool only_we_are_left(void) { return tasks_count() == 1 + own_threads_count(); }

int64_t profiler_end_if_alone(int64_t now_ns) {
  static int64_t next_look_ns;
  int status;
  if (now_ns < next_look_ns)
    return INT64_MAX;
  next_look_ns = now_ns + NS_PER_S / 2;
  /* The first thread may start another just before it ends, so the threads are counted twice. */
  if (!only_we_are_left() || !tasks_leader_has_ended(&status) || !only_we_are_left())
    return INT64_MAX;
  if (!own_threads_are_uncounted())
    return PROFILER_END_COLLECTOR;
  lifecycle_run(ON_EXIT);
  /* The kernel would have ended the process here, had it not been for our threads. */
  return machine_syscall(SYS_exit_group, status, 0, 0, 0);
}
