/* The interface of gperftools' CPU profiler, as cpuprof's libprofiler provides it.
 *
 * There is one profile at a time, which CPUPROFILE may have started. Any thread may make these
 * calls, and they keep errno. Only those that say so may be made in a signal handler. */
#ifndef CPUPROF_GPERFTOOLS_PROFILER_H
#define CPUPROF_GPERFTOOLS_PROFILER_H

#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ProfilerOptions {
  /* NULL, or a function that returns 0 to drop a sample. It runs in a signal handler on the sampled
   * thread, so it must be brief and async-signal-safe. */
  int (*filter_in_thread)(void *argument);
  void *filter_in_thread_arg;
};

struct ProfilerState {
  int enabled;
  time_t start_time;
  char profile_name[1024]; /* cut short if it does not fit */
  int samples_gathered;
};

/* Profile every thread into `path`. They return 1, or 0 if a profile is running or the file cannot
 * be written. `options` is copied, and may be NULL. */
int ProfilerStart(const char *path);
int ProfilerStartWithOptions(const char *path, const struct ProfilerOptions *options);

/* Writes the file and ends the profile, as the end of the process does. Does nothing when idle. */
void ProfilerStop(void);

/* Writes the file and carries on. Does nothing when idle. */
void ProfilerFlush(void);

/* Non-zero while a profile is running. Safe in a signal handler. */
int ProfilingIsEnabledForAllThreads(void);

/* When idle, the name is empty and the other fields are 0. If there is room behind the name's
 * terminator, an unaligned `const volatile int *` follows it, also when idle. It points to a count
 * that follows `samples_gathered`, and is valid for the life of the process. */
void ProfilerGetCurrentState(struct ProfilerState *state);

/* Stores up to `max_depth` addresses of the calling stack, innermost first and without the first
 * `skip_count`, and returns how many. Safe in a signal handler, where the stack goes on into the
 * interrupted code; `ucontext` is the handler's third argument, or NULL. */
int ProfilerGetStackTrace(void **addresses, int max_depth, int skip_count, const void *ucontext);

/* These do nothing: every thread is sampled without them. */
void ProfilerRegisterThread(void);
void ProfilerEnable(void);
void ProfilerDisable(void);

#ifdef __cplusplus
}
#endif

#endif
