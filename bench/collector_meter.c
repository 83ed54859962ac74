/* Linked with the whole library, it times each of the collector's jobs on that thread's CPU clock.
 * At exit it appends to $COLLECTOR_METER the nanoseconds of the exiting thread, of each job in the
 * order below, and of the rest of the other threads' time. */
#include "base/clock.h"
#include "collect/intake.h"
#include "collect/names.h"
#include "recording/ending.h"
#include "recording/recording.h"

#include <stdio.h>
#include <stdlib.h>

enum job { SAMPLES, NAMES, CHECKPOINTS, LAST_WRITE, JOBS };

/* A job's time leaves out that of the jobs within it. */
static _Atomic int64_t job_ns[JOBS], all_jobs_ns;

static int64_t unassigned_ns(void) { return clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - all_jobs_ns; }

static void assign(enum job job, int64_t start_ns) {
  const int64_t spent_ns = unassigned_ns() - start_ns;
  job_ns[job] += spent_ns;
  all_jobs_ns += spent_ns;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
/* Declares the names that the linker's --wrap gives to each side, and opens the wrapper. */
#define WRAPPER(type, name, parameters)                                                            \
  __typeof__(name) real_##name __asm__("__real_" #name);                                           \
  __typeof__(name) wrapped_##name __asm__("__wrap_" #name);                                        \
  type wrapped_##name parameters

#define TIMED(job, type, name, parameters, arguments)                                              \
  WRAPPER(type, name, parameters) {                                                                \
    const int64_t start_ns = unassigned_ns();                                                      \
    const type result = real_##name arguments;                                                     \
    assign(job, start_ns);                                                                         \
    return result;                                                                                 \
  }                                                                                                \
  _Static_assert(1, "a semicolon follows")
// NOLINTEND(bugprone-macro-parentheses)

TIMED(NAMES, int, names_give, (struct profile * profile, size_t *named, struct error *error),
      (profile, named, error));
TIMED(CHECKPOINTS, int64_t, recordings_pass, (int64_t now_ns), (now_ns));

static int64_t other_threads_ns(void) {
  return clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* This runs on the exiting thread, which waits for the collector. */
WRAPPER(void, ending_save_last, (void)) {
  const int64_t start_ns = other_threads_ns() - all_jobs_ns;
  real_ending_save_last();
  const int64_t spent_ns = other_threads_ns() - all_jobs_ns - start_ns;
  job_ns[LAST_WRITE] += spent_ns;
  all_jobs_ns += spent_ns;
}

WRAPPER(void, intake_drain, (struct intake_takers takers)) {
  const int64_t start_ns = unassigned_ns();
  real_intake_drain(takers);
  assign(SAMPLES, start_ns);
}

static void meter_write(int status, void *unused) {
  (void)status, (void)unused;
  const int64_t thread_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  const int64_t others_ns = other_threads_ns();
  const char *path = getenv("COLLECTOR_METER");
  FILE *file = path != NULL ? fopen(path, "a") : NULL;
  if (file == NULL)
    return;
  fprintf(file, "%lld", (long long)thread_ns);
  for (enum job job = 0; job < JOBS; job++)
    fprintf(file, " %lld", (long long)job_ns[job]);
  fprintf(file, " %lld\n", (long long)(others_ns - all_jobs_ns));
  fclose(file);
}

/* A handler that is registered this early runs after all destructors, and after our last write. */
__attribute__((constructor)) static void meter_await_exit(void) { on_exit(meter_write, NULL); }
