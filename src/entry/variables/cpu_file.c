#include "entry/variables/cpu_file.h"

#include "base/clock.h"
#include "collect/names.h"
#include "entry/gperftools/file.h"
#include "process/next.h"
#include "process/settings.h"
#include "recording/checkpoints.h"
#include "signal/record.h"
#include "source/cpu/sample_filter.h"
#include "source/sampling.h"

#include <errno.h>
#include <string.h>

/* Only the collector touches this once the task has begun. */
static struct {
  struct destination destination;
  struct destination of_call; /* takes its place in a profile that cpu_file_start began */
  char name_in_call[PATH_MAX];
  struct session_options options;
  struct checkpoints checkpoints; /* its session is NULL while switched off */
  int switch_signal;
  uint32_t switches_done;
  bool begins_on, is_of_call, has_warned;
} cpu;

static _Atomic uint32_t switches_asked; /* relaxed: the wake that follows orders it */

static _Atomic bool has_wall_clock; /* whose samples need not pass through the ring; relaxed */

static _Atomic bool is_on, is_first_by_call; /* relaxed: they order nothing */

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

static int find_path(struct error *error) {
  const char *own = environment_text("CPUPROFILE_CPU");
  return own != NULL ? destination_init(&cpu.destination, "CPUPROFILE_CPU", own, error)
                     : gperftools_file_find_path(&cpu.destination, error);
}

static bool configure(void) {
  struct error error;
  int result = find_path(&error);
  if (result > 0 && gperftools_library != NULL)
    result = gperftools_file_name(&cpu.destination, &error) ?: 1;
  if (result < 0)
    warn_user(&error);
  if (result > 0 || gperftools_library != NULL)
    cpu.options = environment_session_options();
  if (result <= 0)
    return false;
  cpu.switch_signal = (int)environment_number("CPUPROFILESIGNAL", 1, NSIG - 1, 0);
  const struct sigaction action = {.sa_handler = on_switch_signal, .sa_flags = SA_RESTART};
  if (cpu.switch_signal != 0 &&
      (cpu.switch_signal == SIGPROF || NEXT(sigaction)(cpu.switch_signal, &action, NULL) != 0)) {
    error_set(&error, EINVAL, "CPUPROFILESIGNAL=%d is a signal that cannot be used; it is ignored",
              cpu.switch_signal);
    warn_user(&error);
    cpu.switch_signal = 0;
  }
  cpu.begins_on = cpu.switch_signal == 0;
  return true;
}

/* The first process writes at once: that claims the path, and finds out early if it is bad. */
static int open_profile(struct error *error) {
  struct destination *destination = cpu.is_of_call ? &cpu.of_call : &cpu.destination;
  bool is_stream;
  cpu.checkpoints = (struct checkpoints){.destination = destination,
                                         .format = format_of_path(destination->pattern)};
  if (gperftools_library != NULL)
    gperftools_file_choose_format(&cpu.checkpoints);
  destination->serial += cpu.switch_signal != 0 && !cpu.is_of_call;
  names_begin();
  int result = engine_start_session(&cpu.options, &cpu.checkpoints.session, error);
  if (result < 0)
    return result;
  atomic_store_explicit(&is_on, true, memory_order_relaxed);
  if (session_is_wall(cpu.checkpoints.session))
    atomic_store_explicit(&has_wall_clock, true, memory_order_relaxed);
  if (!destination->is_first)
    return 0;
  result = destination_open(destination, &is_stream, error);
  return result < 0 || is_stream ? result : checkpoints_write_whole(&cpu.checkpoints, error);
}

/* After a failure to write it stays on, as the path may yet become good. */
static void switch_on(void) {
  struct error error;
  if (open_profile(&error) < 0)
    warn_once(&error);
}

static void discard(void) {
  atomic_store_explicit(&is_on, false, memory_order_relaxed);
  session_free(cpu.checkpoints.session);
  checkpoints_free(&cpu.checkpoints);
}

static void switch_off(void) {
  struct destination *destination = cpu.checkpoints.destination;
  if (cpu.checkpoints.session != NULL)
    engine_stop_session(cpu.checkpoints.session);
  discard();
  destination_leave_file(destination);
  if (cpu.is_of_call)
    file_target_close(&destination->target);
  if (cpu.options.is_filtered)
    sample_filter_clear();
  cpu.is_of_call = cpu.options.is_filtered = false;
}

/* A later process leaves a file only if it has samples. */
static void save(bool is_final) {
  struct error error;
  if (cpu.checkpoints.session == NULL)
    return;
  const struct destination *destination = cpu.checkpoints.destination;
  const bool has_file = destination->is_first || destination->name[0] != '\0';
  const bool wants_lines = is_final && !lifetime_is_dying();
  if ((checkpoints_are_behind(&cpu.checkpoints) || (is_final && has_file)) &&
      (wants_lines ? checkpoints_write_with_lines(&cpu.checkpoints, &error)
                   : checkpoints_write_whole(&cpu.checkpoints, &error)) < 0)
    warn_once(&error);
  else if (is_final && gperftools_library != NULL)
    gperftools_file_announce(&cpu.checkpoints);
  if (is_final)
    switch_off();
}

bool cpu_file_is_on(void) { return atomic_load_explicit(&is_on, memory_order_relaxed); }

int cpu_file_start(const char *path, int (*filter)(void *argument), void *argument,
                   struct error *error) {
  if (cpu.checkpoints.session != NULL)
    return error_set(error, EALREADY, "a profile is already running");
  int result = destination_init_path(&cpu.of_call, path, error);
  if (result < 0)
    return result;
  memccpy(cpu.name_in_call, path, '\0', sizeof cpu.name_in_call - 1);
  atomic_store_explicit(&is_first_by_call, true, memory_order_relaxed);
  cpu.is_of_call = true;
  cpu.has_warned = false;
  cpu.options.is_filtered = filter != NULL;
  if (filter != NULL)
    sample_filter_set(filter, argument);
  result = open_profile(error);
  if (result < 0)
    switch_off();
  return result;
}

/* A pipe or a device is written only once. */
void cpu_file_save(bool is_final) {
  if (cpu.checkpoints.session != NULL &&
      (is_final || !cpu.checkpoints.destination->target.is_stream))
    save(is_final);
}

struct session *cpu_file_session(const char **name) {
  *name = cpu.is_of_call ? cpu.name_in_call : cpu.destination.pattern;
  return cpu.checkpoints.session;
}

static void begin(void) {
  if (cpu.begins_on)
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

static void forget_descriptors(void) {
  destination_forget_descriptors(&cpu.destination);
  destination_forget_descriptors(&cpu.of_call);
}

static void inherit(void) {
  cpu.begins_on = cpu.checkpoints.session != NULL;
  discard();
  destination_inherit(&cpu.destination);
  destination_inherit(&cpu.of_call);
  sample_filter_inherit();
  atomic_store_explicit(&is_first_by_call, false, memory_order_relaxed);
  cpu.destination.serial = -1;
  cpu.switches_done = atomic_load_explicit(&switches_asked, memory_order_relaxed);
}

static bool has_nothing_to_save(void) {
  return !cpu.destination.is_first &&
         !atomic_load_explicit(&is_first_by_call, memory_order_relaxed) &&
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
