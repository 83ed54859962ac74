#include "process/sampler.h"

#include "base/lock.h"
#include "base/memory.h"
#include "base/private_file.h"
#include "process/actions.h"
#include "process/next.h"
#include "process/own_thread.h"
#include "process/self.h"
#include "sampler/companions.h"
#include "source/host/attach.h"
#include "source/host/threads.h"
#include "source/sampling.h"
#include "unwind/unwinder.h"

#include <errno.h>
#include <stdlib.h>

/* Serializes the collector's comings and goings. A fork does not take it: the child resets all that
 * it guards. */
static struct lock control, suspension;
static _Atomic int holders;   /* relaxed; changed under `control` */
static _Atomic int owner_pid; /* relaxed; likewise */

static uint64_t mask_before_fork;          /* under collector_lock */
static int cancel_state_before_suspending; /* under `suspension` */
static bool has_thread_sanitizer;
static void (*lock_others)(void);
static void (*unlock_others)(bool in_child);

void sampler_add_fork_locks(void (*before)(void), void (*after)(bool in_child)) {
  lock_others = before;
  unlock_others = after;
}

bool sampler_is_held(void) { return atomic_load_explicit(&holders, memory_order_relaxed) > 0; }

bool sampler_owns_process(void) {
  return atomic_load_explicit(&owner_pid, memory_order_relaxed) == machine_pid();
}

bool sampler_is_held_here(void) { return sampler_is_held() && sampler_owns_process(); }

/* A signal in the middle of a large fork would also make the kernel start it again. */
static void before_fork(void) {
  const uint64_t mask = signals_block_all();
  collector_lock();
  mask_before_fork = mask;
  self.profiler_depth++; /* other fork handlers may allocate, or wait for locks */
  if (lock_others != NULL)
    lock_others();
  threads_lock();
  actions_lock();
  memory_lock();
}

static void unlock_after_fork(bool in_child) {
  const uint64_t mask = mask_before_fork;
  memory_unlock();
  actions_unlock();
  threads_unlock();
  if (unlock_others != NULL)
    unlock_others(in_child);
  collector_unlock();
  signals_restore(mask);
}

static void after_fork(void) {
  unlock_after_fork(false);
  self.profiler_depth--;
}

static void after_fork_in_child(void) {
  const int saved_errno = errno;
  control = suspension = (struct lock){0};
  atomic_store_explicit(&holders, 0, memory_order_relaxed);
  atomic_store_explicit(&owner_pid, machine_pid(), memory_order_relaxed);
  own_threads_forget_after_fork();
  collector_forget_after_fork();
  attach_after_fork();
  engine_reset_after_fork();
  unlock_after_fork(true);
  self.profiler_depth--;
  errno = saved_errno;
}

void sampler_register_fork_locks(void) {
  static atomic_flag is_registered = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set_explicit(&is_registered, memory_order_relaxed))
    NEXT(__register_atfork)(before_fork, after_fork, after_fork_in_child, NULL);
}

static void restart_in_child(void) {
  const int saved_errno = errno;
  self.profiler_depth++;
  engine_notify_after_fork();
  /* ThreadSanitizer ends a child that starts a thread, if its parent had more than one. */
  if (sampler_is_held() && !has_thread_sanitizer)
    collector_start(&engine_work);
  self.profiler_depth--;
  errno = saved_errno;
}

static void init_once(void) {
  /* An allocator registers its fork handlers on first use. They must come before our restart, so
   * that it is unlocked again when a child starts its collector. */
  void *volatile first_use = malloc(1);
  free(first_use);
  next_resolve_all();
  own_threads_init();
  has_thread_sanitizer = dlsym(RTLD_DEFAULT, "__tsan_init") != NULL;
  dlerror(); /* the host must not find our failed look-ups there */
  private_file_locate();
  sampler_register_fork_locks();
  pthread_atfork(NULL, NULL, restart_in_child);
  atomic_store_explicit(&owner_pid, machine_pid(), memory_order_relaxed);
}

void sampler_init(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, init_once);
}

static int start_collector(struct error *error) {
  if (!sampler_owns_process())
    return error_set(error, ENOTSUP, "this process was made without fork(): it cannot be profiled");
  int result = actions_watch(SIGPROF);
  if (result < 0)
    return error_system(error, -result, "cannot install the SIGPROF handler");
  result = sampler_is_held() ? 0 : collector_start(&engine_work);
  if (result < 0)
    return error_system(error, -result, "cannot start the collector thread");
  return 0;
}

int sampler_hold(struct error *error) {
  sampler_init();
  int result = unwinder_load(error);
  if (result < 0)
    return result;
  lock_acquire(&control);
  result = start_collector(error);
  if (result == 0)
    atomic_fetch_add_explicit(&holders, 1, memory_order_relaxed);
  lock_release(&control);
  if (result == 0)
    attach_self();
  return result;
}

void sampler_release(void) {
  lock_acquire(&control);
  if (atomic_fetch_sub_explicit(&holders, 1, memory_order_relaxed) == 1)
    collector_stop();
  lock_release(&control);
}

void sampler_hold_in_child(void (*begin)(void *unused)) {
  atomic_fetch_add_explicit(&holders, 1, memory_order_relaxed);
  attach_self();
  collector_call(begin, NULL);
}

void sampler_suspend_threads(void) {
  const int saved_errno = errno;
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  lock_acquire(&suspension);
  cancel_state_before_suspending = cancel_state;
  companions_suspend(); /* they may need `control` to finish what they are doing */
  lock_acquire(&control);
  collector_stop();
  errno = saved_errno;
}

/* In a new pid namespace no thread can start. Callers then do the collector's work. */
void sampler_resume_threads(void) {
  const int saved_errno = errno;
  const int cancel_state = cancel_state_before_suspending;
  if (sampler_is_held())
    collector_start(&engine_work);
  lock_release(&control);
  companions_resume();
  lock_release(&suspension);
  pthread_setcancelstate(cancel_state, NULL);
  errno = saved_errno;
}
