#include "process/ending.h"

#include "api/control.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/lock.h"
#include "collect/names.h"
#include "entry/gperftools/calls.h"
#include "entry/http/server.h"
#include "entry/variables/cpu_file.h"
#include "preload/http_endpoint.h"
#include "preload/probe_files.h"
#include "preload/window_files.h"
#include "process/actions.h"
#include "process/sampler.h"
#include "process/self.h"
#include "process/settings.h"
#include "recording/windows.h"
#include "signal/forward.h"
#include "sink/push/push.h"
#include "source/sampling.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The collector needs nothing from the host, so only a stalled disk should take this long. */
#define SAVE_TIMEOUT_NS (30 * NS_PER_S)

_Static_assert(5 * NS_PER_S * NAMES_LINES_LIMIT_S < SAVE_TIMEOUT_NS,
               "the last save may wait for that of a switch, and adds lines to each of four files");

static const struct lifetime_task *const all_tasks[] = {&window_files_task, &cpu_file_task,
                                                        &probe_files_task, &http_endpoint_task};

/* Set at load. */
static const struct lifetime_task *tasks[COUNT_OF(all_tasks) + 1];

/* Relaxed: flags that order nothing. */
static _Atomic bool is_active, has_ended;
static _Atomic uint32_t pauses, is_dying;

/* A thread has saved and may end the image at any moment, so no other write may begin. Sequentially
 * consistent, with fences against the look at whether there are samples. */
static _Atomic bool is_sealed;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare
#define FOR_EACH_TASK(task) for (const struct lifetime_task *const *task = tasks; *(task); (task)++)

static bool is_active_here(void) {
  return atomic_load_explicit(&is_active, memory_order_relaxed) && sampler_is_held_here();
}

static void save_tasks(bool is_final) {
  atomic_thread_fence(memory_order_seq_cst);
  if (atomic_load_explicit(&has_ended, memory_order_relaxed) || atomic_load(&is_sealed))
    return;
  FOR_EACH_TASK(task) { (*task)->save(is_final); }
  atomic_store_explicit(&has_ended, is_final, memory_order_relaxed);
}

static void save_call(void *is_final) {
  save_tasks(is_final != NULL);
  atomic_store(&is_sealed, true);
}

static bool is_save_needed(void) {
  bool is_needed = false;
  FOR_EACH_TASK(task) { is_needed |= !(*task)->has_nothing_to_save(); }
  return is_needed;
}

/* Most children of a build or a shell end or exec before their first sample. */
static void save_from_host(bool is_final) {
  if (!is_save_needed()) {
    atomic_store(&is_sealed, true);
    atomic_thread_fence(memory_order_seq_cst);
  }
  /* A first sample may have come just before the seal, and another thread be saving it. */
  if (is_save_needed())
    collector_call_within(save_call, is_final ? &has_ended : NULL, SAVE_TIMEOUT_NS);
  push_flush(is_final);
}

static void before_death(void) {
  if (!is_active_here())
    return;
  atomic_store_explicit(&is_dying, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&pauses, 1, memory_order_relaxed);
  save_from_host(true);
}

bool lifetime_is_dying(void) { return atomic_load_explicit(&is_dying, memory_order_relaxed) != 0; }

/* Without us the process would be dead already, so another thread must not give it a new status. */
static void wait_if_dying(void) {
  const int64_t until_ns = clock_read_ns(CLOCK_MONOTONIC) + SAVE_TIMEOUT_NS + NS_PER_S;
  while (lifetime_is_dying() && clock_read_ns(CLOCK_MONOTONIC) < until_ns)
    futex_wait(&is_dying, 1, NS_PER_S);
}

void lifetime_end(void) {
  if (is_active_here()) {
    atomic_fetch_add_explicit(&pauses, 1, memory_order_relaxed);
    save_from_host(true);
    wait_if_dying();
  }
}

void lifetime_pause(void) {
  if (is_active_here()) {
    atomic_fetch_add_explicit(&pauses, 1, memory_order_relaxed);
    save_from_host(false);
    wait_if_dying();
  }
}

void lifetime_resume(void) {
  if (is_active_here()) {
    atomic_store(&is_sealed, false);
    atomic_fetch_sub_explicit(&pauses, 1, memory_order_relaxed);
  }
}

/* A write that the end of the process cut short would leave its temporary file behind. */
static int64_t pass(int64_t now_ns) {
  int64_t sleep_ns = INT64_MAX;
  if (!atomic_load_explicit(&is_active, memory_order_relaxed) ||
      atomic_load_explicit(&has_ended, memory_order_relaxed) ||
      atomic_load_explicit(&pauses, memory_order_relaxed) > 0)
    return sleep_ns;
  FOR_EACH_TASK(task) {
    const int64_t wanted_ns = (*task)->pass(now_ns);
    sleep_ns = wanted_ns < sleep_ns ? wanted_ns : sleep_ns;
  }
  return sleep_ns;
}

static void forget_descriptors(void) {
  FOR_EACH_TASK(task) { (*task)->forget_descriptors(); }
}

/* What follows, such as a change of user, may put the files out of reach. */
static void release_descriptors(void) {
  save_tasks(false);
  forget_descriptors();
}

static void host_ended(void) {
  save_tasks(true);
  push_flush(true);
}

static void after_fork(void);

static void begin_tasks(void *argument) {
  static struct engine_observer observer = {.pass = pass,
                                            .release_descriptors = release_descriptors,
                                            .host_ended = host_ended,
                                            .after_fork = after_fork};
  (void)argument;
  engine_observe(&observer);
  FOR_EACH_TASK(task) { (*task)->begin(); }
  atomic_store_explicit(&is_active, true, memory_order_relaxed);
}

/* The child begins before it has a collector, so that it need not wait for one. */
static void after_fork(void) {
  atomic_store_explicit(&is_active, false, memory_order_relaxed);
  atomic_store_explicit(&pauses, 0, memory_order_relaxed);
  atomic_store_explicit(&is_dying, 0, memory_order_relaxed);
  atomic_store(&is_sealed, false);
  if (atomic_load_explicit(&has_ended, memory_order_relaxed))
    return;
  FOR_EACH_TASK(task) { (*task)->inherit(); }
  sampler_hold_in_child(begin_tasks);
}

/* The kernel spares the first process of a pid namespace these signals, and so must we. */
static void watch_deadly_signals(void) {
  static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
  atomic_store_explicit(&forwarding.before_death, before_death, memory_order_relaxed);
  for (size_t i = 0; i < COUNT_OF(signals) && getpid() != 1; i++)
    actions_watch(signals[i]);
}

static void begin_unless_active(void *has_begun) {
  *(bool *)has_begun = !atomic_load_explicit(&is_active, memory_order_relaxed);
  if (*(bool *)has_begun)
    begin_tasks(NULL);
}

int lifetime_begin(struct error *error) {
  bool has_begun = false;
  if (atomic_load_explicit(&has_ended, memory_order_relaxed))
    return error_set(error, ECANCELED, "no profile can start, as the process is ending");
  const int result = sampler_hold(error);
  if (result < 0)
    return result;
  collector_call(begin_unless_active, &has_begun);
  if (has_begun) {
    watch_deadly_signals();
    at_quick_exit(lifetime_end);
  } else {
    sampler_release();
  }
  return 0;
}

/* Not at first use: a fork that is under way skips the handlers that are registered during it, and
 * its child would inherit the lock that the first user goes on to take. */
static void register_fork_handlers(void) {
  sampler_init();
  control_init();
  http_server_init();
  push_init();
}

__attribute__((constructor)) static void on_load(void) {
  const int saved_errno = errno;
  struct error error;
  size_t count = 0;
  self.profiler_depth++;
  register_fork_handlers();
  session_set_default_clock(environment_clock());
  names_configure(environment_flag("CPUPROFILE_DWARF", true),
                  environment_text("CPUPROFILE_DEBUG_DIRS"));
  const bool may_start_later = gperftools_attach();
  bool is_any_asked_for = false;
  windows_set_holder(sampler_hold); /* no task may begin until all are configured */
  for (size_t i = 0; i < COUNT_OF(all_tasks); i++) {
    const bool is_asked_for = all_tasks[i]->configure();
    is_any_asked_for |= is_asked_for;
    if (is_asked_for || all_tasks[i] == &window_files_task ||
        (may_start_later && all_tasks[i] == &cpu_file_task))
      tasks[count++] = all_tasks[i];
  }
  windows_set_holder(lifetime_begin);
  if (is_any_asked_for && lifetime_begin(&error) < 0)
    warn_user(&error);
  push_start_from_environment();
  self.profiler_depth--;
  errno = saved_errno;
}

__attribute__((destructor)) static void on_unload(void) { lifetime_end(); }
