#include "preload/cpu_file.h"

#include "api/names.h"
#include "base/clock.h"
#include "preload/checkpoint.h"
#include "preload/environment.h"
#include "sampler/engine.h"
#include "sampler/next.h"
#include "signal/record.h"

#include <errno.h>

/* Only the collector touches this once the task has begun. */
static struct {
  struct destination destination;
  struct session_options options;
  struct checkpoints checkpoints; /* its session is NULL while switched off */
  int switch_signal;
  uint32_t switches_done;
  bool was_on_at_fork, has_warned;
} cpu;

static _Atomic uint32_t switches_asked; /* relaxed: the wake that follows orders it */

static _Atomic bool has_wall_clock; /* whose samples need not pass through the ring; relaxed */

static void on_switch_signal(int signal) {
  (void)signal;
  atomic_fetch_add_explicit(&switches_asked, 1, memory_order_relaxed);
  record_wake_collector(); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is in signal/
}

static void warn_once(const struct error *error) {
  if (!cpu.has_warned)
    warn_user(error);
  cpu.has_warned = true;
}

static bool configure(void) {
  struct error error;
  const int result = destination_init(&cpu.destination, "CPUPROFILE", &error);
  if (result < 0)
    warn_user(&error);
  if (result <= 0)
    return false;
  cpu.options = environment_session_options();
  cpu.switch_signal = (int)environment_number("CPUPROFILESIGNAL", 1, NSIG - 1, 0);
  const struct sigaction action = {.sa_handler = on_switch_signal, .sa_flags = SA_RESTART};
  if (cpu.switch_signal != 0 &&
      (cpu.switch_signal == SIGPROF || NEXT(sigaction)(cpu.switch_signal, &action, NULL) != 0)) {
    error_set(&error, EINVAL, "CPUPROFILESIGNAL=%d is a signal that cannot be used; it is ignored",
              cpu.switch_signal);
    warn_user(&error);
    cpu.switch_signal = 0;
  }
  return true;
}

/* The first process writes at once: that claims the path, and finds out early if it is bad. */
static void switch_on(void) {
  struct error error;
  bool is_stream;
  cpu.checkpoints = (struct checkpoints){.destination = &cpu.destination,
                                         .format = format_of_path(cpu.destination.pattern)};
  cpu.destination.serial += cpu.switch_signal != 0;
  names_begin();
  if (engine_start_session(&cpu.options, &cpu.checkpoints.session, &error) < 0 ||
      (cpu.destination.is_first &&
       (destination_open(&cpu.destination, &is_stream, &error) < 0 ||
        (!is_stream && checkpoints_write_whole(&cpu.checkpoints, &error) < 0))))
    warn_once(&error);
  if (cpu.checkpoints.session != NULL && session_is_wall(cpu.checkpoints.session))
    atomic_store_explicit(&has_wall_clock, true, memory_order_relaxed);
}

static void discard(void) {
  session_free(cpu.checkpoints.session);
  checkpoints_free(&cpu.checkpoints);
}

/* A later process leaves a file only if it has samples. */
static void save(bool is_final) {
  struct error error;
  struct session *session = cpu.checkpoints.session;
  if (session == NULL)
    return;
  const bool has_file = cpu.destination.is_first || cpu.destination.name[0] != '\0';
  const bool wants_lines = is_final && !lifetime_is_dying();
  if ((checkpoints_are_behind(&cpu.checkpoints) || (is_final && has_file)) &&
      (wants_lines ? checkpoints_write_with_lines(&cpu.checkpoints, &error)
                   : checkpoints_write_whole(&cpu.checkpoints, &error)) < 0)
    warn_once(&error);
  if (is_final) {
    engine_stop_session(session);
    discard();
    destination_leave_file(&cpu.destination);
  }
}

static void begin(void) {
  if (cpu.switch_signal == 0 || cpu.was_on_at_fork)
    switch_on();
}

static int64_t pass(int64_t now_ns) {
  while (cpu.switches_done != atomic_load_explicit(&switches_asked, memory_order_relaxed)) {
    cpu.switches_done++;
    if (cpu.checkpoints.session != NULL)
      save(true);
    else
      switch_on();
  }
  return cpu.checkpoints.session != NULL ? checkpoints_pass(&cpu.checkpoints, now_ns) : INT64_MAX;
}

static void forget_descriptors(void) { destination_forget_descriptors(&cpu.destination); }

static void inherit(void) {
  cpu.was_on_at_fork = cpu.checkpoints.session != NULL;
  discard();
  destination_inherit(&cpu.destination);
  cpu.destination.serial = -1;
  cpu.switches_done = atomic_load_explicit(&switches_asked, memory_order_relaxed);
}

static bool has_nothing_to_save(void) {
  return !cpu.destination.is_first &&
         !atomic_load_explicit(&has_wall_clock, memory_order_relaxed) &&
         !atomic_load_explicit(&recorder.has_recorded, memory_order_relaxed);
}

const struct lifetime_task cpu_file_task = {.configure = configure,
                                            .begin = begin,
                                            .pass = pass,
                                            .save = save,
                                            .has_nothing_to_save = has_nothing_to_save,
                                            .forget_descriptors = forget_descriptors,
                                            .inherit = inherit};
