/* Preloaded after any profiler, it times that profiler's SIGPROF handler on the thread's CPU clock.
 * The first $HANDLER_METER_SKIP signals are left out. At exit it appends to $HANDLER_METER the
 * count of signals, and the nanoseconds of the handler, of the exiting thread, of all other threads
 * and of child processes. Then come the first four again, from the end of the thread's first 2 s to
 * its last signal. */
#include "base/clock.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

typedef void handler(int number, siginfo_t *info, void *context);

static _Atomic(handler *) profilers_handler;
static _Atomic int64_t signal_count, handler_ns;
static int64_t skipped_count;

struct reading {
  int64_t signal_count, handler_ns, thread_ns, others_ns;
};

static struct reading settled, latest;

static struct reading reading_take(void) {
  const int64_t thread_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  return (struct reading){signal_count - skipped_count, handler_ns, thread_ns,
                          clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - thread_ns};
}

static void reading_print(FILE *file, const struct reading *from, const struct reading *to) {
  fprintf(file, "%lld %lld %lld %lld ", (long long)(to->signal_count - from->signal_count),
          (long long)(to->handler_ns - from->handler_ns),
          (long long)(to->thread_ns - from->thread_ns),
          (long long)(to->others_ns - from->others_ns));
}

/* The first interval is empty: it is what reading the clock adds to the second. */
static void timed_handler(int number, siginfo_t *info, void *context) {
  clock_read_ns(CLOCK_THREAD_CPUTIME_ID); /* the first reading after a signal is slower */
  const int64_t empty_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  const int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  profilers_handler(number, info, context);
  const int64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  if (++signal_count > skipped_count)
    handler_ns += (end_ns - start_ns) - (start_ns - empty_ns);
  if (end_ns >= 2 * NS_PER_S)
    latest = reading_take();
  if (settled.thread_ns == 0)
    settled = latest;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
  static __typeof__(&sigaction) next;
  if (next == NULL)
    next = (__typeof__(&sigaction))dlsym(RTLD_NEXT, "sigaction");
  handler *const earlier = profilers_handler;
  struct sigaction timed;
  if (number == SIGPROF && action != NULL && (action->sa_flags & SA_SIGINFO) != 0) {
    profilers_handler = action->sa_sigaction;
    timed = *action;
    timed.sa_sigaction = timed_handler;
    action = &timed;
  }
  const int result = next(number, action, before);
  if (result == 0 && before != NULL && before->sa_sigaction == timed_handler)
    before->sa_sigaction = earlier;
  return result;
}

/* The name by which our library installs its handler. */
int inner_sigaction(int number, const struct sigaction *action,
                    struct sigaction *before) __asm__("__sigaction")
    __attribute__((alias("sigaction"), nothrow, leaf));

static int64_t children_ns(void) {
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

static void meter_write(int status, void *unused) {
  (void)status, (void)unused;
  const struct reading end = reading_take();
  const char *path = getenv("HANDLER_METER");
  FILE *file = path != NULL ? fopen(path, "a") : NULL;
  if (file == NULL)
    return;
  reading_print(file, &(struct reading){0}, &end);
  fprintf(file, "%lld ", (long long)children_ns());
  reading_print(file, &settled, &latest);
  fputc('\n', file);
  fclose(file);
}

__attribute__((constructor)) static void meter_begin(void) {
  const char *skip = getenv("HANDLER_METER_SKIP");
  skipped_count = skip != NULL ? strtol(skip, NULL, 10) : 0;
  /* A handler registered this early runs after all destructors, and after our last write. */
  on_exit(meter_write, NULL);
}
