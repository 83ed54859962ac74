/* OpenSSL frees its state in an exit handler, which runs before our destructor. So pushing ends
 * earlier: in a destructor of the main thread, which exit runs before any handler, or, when another
 * thread exits, in a handler that is registered after OpenSSL's and so runs before it.
 *
 * A library's constructor may call push_start or push_stop while it holds the loader's lock, which
 * a start needs and so does the pusher. So neither call ever waits for the other: each claims
 * `state` by a CAS, and fails if it cannot. Every atomic is sequentially consistent. */
#include "recording/push.h"

#include "base/lock.h"
#include "process/own_thread.h"
#include "process/profiler.h"
#include "process/self.h"
#include "recording/ending.h"
#include "recording/recording.h"
#include "sink/push/pusher.h"
#include "sink/pyroscope/client.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXIT_GATE_NS (400 * NS_PER_MS)
#define FORK_GATE_NS NS_PER_S

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *module_symbol);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* After PUSH_ENDED, at the end of the process, the pusher is parked for good. */
enum state { PUSH_STOPPED, PUSH_CHANGING, PUSH_STARTED, PUSH_ENDED };
static _Atomic enum state state;

/* Whoever has moved `state` to PUSH_CHANGING may change these. */
static struct target target;
static struct sink sink;

static struct lock thread_lock; /* over starting and joining the pusher */

static _Atomic bool is_fork_unclean;
static bool
    is_tainted; /* this process was forked while the pusher may have held a library's lock */

static bool change_state(enum state from, enum state to) {
  return atomic_compare_exchange_strong(&state, &from, to);
}

void push_flush(void) {
  if (atomic_load(&state) == PUSH_STARTED)
    pusher_drain();
}

void push_flush_last(void) {
  push_flush();
  if (change_state(PUSH_STARTED, PUSH_ENDED))
    gate_close(&pusher_gate, EXIT_GATE_NS);
}

static void end_early(void) {
  if (atomic_load(&state) != PUSH_STARTED || !profiler_is_held_here())
    return;
  const int saved_errno = errno;
  self.profiler_depth++;
  if (recordings_may_need_saving())
    windows_remove_sink(&pusher_sink_type);
  push_flush_last();
  self.profiler_depth--;
  errno = saved_errno;
}

static void main_thread_exiting(void *unused) {
  (void)unused;
  end_early();
}

static void watch_main_thread(void) {
  static bool is_watched;
  if (syscall(SYS_gettid) == getpid() && !is_watched)
    is_watched = __cxa_thread_atexit_impl(main_thread_exiting, NULL, &sink) == 0;
}

/* On the pusher. */
static void add_exit_handler(void) {
  static bool is_added;
  is_added = is_added || atexit(end_early) == 0;
}

static int start_pusher(struct error *error) {
  if (is_tainted)
    return error_set(error, ENOTSUP, "cannot push: this process was forked while libcurl was busy");
  lock_acquire(&thread_lock);
  const int result = pusher_start();
  lock_release(&thread_lock);
  return result < 0 ? error_system(error, -result, "cannot start the thread that pushes") : 0;
}

static void join_pusher(void) {
  lock_acquire(&thread_lock);
  pusher_join();
  lock_release(&thread_lock);
}

void push_start_thread(void) {
  struct error error;
  if (atomic_load(&state) == PUSH_STARTED && start_pusher(&error) < 0)
    pusher_report(&error);
}

void push_stop_thread(void) {
  if (atomic_load(&state) == PUSH_STARTED)
    join_pusher();
}

void push_close_gate(void) {
  atomic_store(&is_fork_unclean, !gate_close(&pusher_gate, FORK_GATE_NS));
}

void push_open_gate(void) { gate_open(&pusher_gate); }

/* A start or a stop that the fork has cut in two counts as done if the windows have our sink. */
void push_reset(void) {
  gate_reset(&pusher_gate);
  if (atomic_load(&state) == PUSH_STOPPED)
    return;
  thread_lock = (struct lock){0};
  is_tainted |= atomic_load(&is_fork_unclean);
  pusher_reset();
  change_state(PUSH_CHANGING, sink.type != NULL ? PUSH_STARTED : PUSH_STOPPED);
}

static int choose_target(const struct target_options *given, struct error *error) {
  struct target_options options = *given;
  char name[NAME_MAX + 1] = "unnamed";
  if (options.service == NULL) {
    target_name_service(program_invocation_short_name, name);
    options.service = name;
  }
  return target_init(&target, &options, error);
}

static int begin(const struct target_options *options, const struct window_options *windows,
                 struct error *error) {
  if (!own_threads_are_uncounted())
    return error_set(error, ENOTSUP, "cannot push: with this libc it would keep the process alive");
  int result = client_check_module(error);
  if (result == 0)
    result = choose_target(options, error);
  if (result < 0)
    return result;
  pusher_begin(&target, add_exit_handler);
  result = ending_watch(error);
  if (result == 0) {
    watch_main_thread();
    result = start_pusher(error);
  }
  if (result == 0) {
    sink = (struct sink){.type = &pusher_sink_type, .detail = DETAIL_NAMES};
    result = windows_add_sink(&sink, windows, error);
  }
  if (result < 0) {
    join_pusher();
    target_free(&target);
  }
  return result;
}

int push_start(const struct target_options *options, const struct window_options *windows,
               struct error *error) {
  if (!change_state(PUSH_STOPPED, PUSH_CHANGING))
    return error_set(error, EBUSY, "windows are being pushed already");
  const int result = begin(options, windows, error);
  atomic_store(&state, result == 0 ? PUSH_STARTED : PUSH_STOPPED);
  return result;
}

int push_stop(struct error *error) {
  if (!change_state(PUSH_STARTED, PUSH_CHANGING))
    return atomic_load(&state) == PUSH_ENDED
               ? 0
               : error_set(error, ESRCH, "no windows are being pushed");
  windows_remove_sink(&pusher_sink_type);
  pusher_drain();
  join_pusher();
  const int result =
      pusher_finish() ? 0 : error_set(error, EIO, "some windows did not reach %s", target.server);
  target_free(&target);
  atomic_store(&state, PUSH_STOPPED);
  return result;
}
