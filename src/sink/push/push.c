/* OpenSSL frees its state in an exit handler, which runs before our destructor. So pushing ends
 * earlier: in a destructor of the main thread, which exit runs before any handler, or, when another
 * thread exits, in a handler that is registered after OpenSSL's and so runs before it. */
#include "sink/push/push.h"

#include "base/lock.h"
#include "process/own_thread.h"
#include "process/sampler.h"
#include "process/self.h"
#include "process/warning.h"
#include "sampler/companions.h"
#include "service/push_gate.h"
#include "sink/push/pusher.h"
#include "sink/pyroscope/client.h"
#include "source/sampling.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_GATE_NS (400 * NS_PER_MS)
#define FORK_GATE_NS NS_PER_S

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *module_symbol);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static struct window_sink sink = {.take = pusher_take};

/* Over starting, stopping and `target`. */
static struct lock control;
static struct target target;

/* Sequentially consistent. After `has_ended` the thread is parked for good. */
static _Atomic bool is_started, has_ended, is_fork_unclean;

/* This process was forked while the pusher may have held a library's lock. */
static bool is_tainted;

static bool is_pushing(void) { return atomic_load(&is_started) && !atomic_load(&has_ended); }

void push_flush(bool is_final) {
  if (!is_pushing())
    return;
  const int saved_errno = errno;
  pusher_drain();
  if (is_final && !atomic_exchange(&has_ended, true))
    push_gate_close(EXIT_GATE_NS);
  errno = saved_errno;
}

static void end_early(void) {
  if (!is_pushing() || !sampler_is_held_here())
    return;
  const int saved_errno = errno;
  self.profiler_depth++;
  if (!windows_have_nothing_to_save())
    windows_remove_sink(&sink);
  push_flush(true);
  self.profiler_depth--;
  errno = saved_errno;
}

static void main_thread_exiting(void *unused) {
  (void)unused;
  end_early();
}

/* On the pusher. */
static void exit_handler_add(void) {
  static bool is_added;
  is_added = is_added || atexit(end_early) == 0;
}

static int thread_start(struct error *error) {
  if (is_tainted)
    return error_set(error, ENOTSUP, "cannot push: this process was forked while libcurl was busy");
  const int result = pusher_start();
  return result < 0 ? error_system(error, -result, "cannot start the thread that pushes") : 0;
}

static void thread_resume(void) {
  struct error error;
  lock_acquire(&control);
  if (is_pushing() && thread_start(&error) < 0)
    pusher_report(&error);
  lock_release(&control);
}

static void thread_suspend(void) {
  lock_acquire(&control);
  if (is_pushing())
    pusher_join();
  lock_release(&control);
}

static void before_fork(void) { atomic_store(&is_fork_unclean, !push_gate_close(FORK_GATE_NS)); }

/* Before the child has a collector, which would add to the queue. */
static void reset_in_child(void) {
  is_tainted |= atomic_load(&is_fork_unclean);
  pusher_reset_after_fork();
}

static void restart_in_child(void) {
  const int saved_errno = errno;
  control = (struct lock){0};
  push_gate_reset_after_fork();
  if (collector_is_running())
    thread_resume();
  errno = saved_errno;
}

static void register_for_fork(void) {
  sampler_init(); /* its fork handlers must run before ours */
  pthread_atfork(before_fork, push_gate_open, restart_in_child);
}

void push_init(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_for_fork);
}

static void observe(void *unused) {
  static struct engine_observer observer = {.after_fork = reset_in_child};
  (void)unused;
  engine_observe(&observer);
}

static void hooks_add(void) {
  static struct companion companion = {.suspend = thread_suspend, .resume = thread_resume};
  static bool watches_main_thread;
  companions_add(&companion);
  collector_call(observe, NULL);
  if (!watches_main_thread && gettid() == getpid())
    watches_main_thread = __cxa_thread_atexit_impl(main_thread_exiting, NULL, &sink) == 0;
}

static int target_choose(const struct target_options *given, struct error *error) {
  struct target_options options = *given;
  char name[NAME_MAX + 1] = "unnamed";
  if (options.service == NULL) {
    target_name_service(program_invocation_short_name, name);
    options.service = name;
  }
  return target_init(&target, &options, error);
}

static int start_locked(const struct target_options *options, const struct window_options *windows,
                        struct error *error) {
  if (atomic_load(&is_started))
    return error_set(error, EBUSY, "windows are being pushed already");
  if (!own_threads_are_uncounted())
    return error_set(error, ENOTSUP, "cannot push: with this libc it would keep the process alive");
  int result = client_check_module(error);
  if (result == 0)
    result = target_choose(options, error);
  if (result < 0)
    return result;
  pusher_begin(&target, exit_handler_add);
  result = windows_prepare(error);
  if (result == 0) {
    hooks_add();
    result = thread_start(error);
  }
  if (result == 0)
    result = windows_add_sink(&sink, windows, error);
  if (result < 0) {
    pusher_join();
    target_free(&target);
    return result;
  }
  atomic_store(&is_started, true);
  return 0;
}

int push_start(const struct target_options *options, const struct window_options *windows,
               struct error *error) {
  push_init();
  lock_acquire(&control);
  const int result = start_locked(options, windows, error);
  lock_release(&control);
  return result;
}

void push_start_from_environment(void) {
  struct target_options options = {0};
  struct error error;
  target_options_from_environment(&options);
  if (options.url != NULL && push_start(&options, NULL, &error) < 0)
    warn_user(&error);
}

int push_stop(struct error *error) {
  int result = 0;
  lock_acquire(&control);
  if (!atomic_load(&is_started)) {
    result = error_set(error, ESRCH, "no windows are being pushed");
  } else if (!atomic_load(&has_ended)) {
    windows_remove_sink(&sink);
    pusher_drain();
    atomic_store(&is_started, false);
    pusher_join();
    if (!pusher_finish())
      result = error_set(error, EIO, "some windows did not reach %s", target.server);
    target_free(&target);
  }
  lock_release(&control);
  return result;
}
