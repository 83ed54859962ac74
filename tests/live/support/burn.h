/* Spending a known amount of CPU time in a function with a known name. */
#ifndef CPUPROF_TESTS_LIVE_BURN_H
#define CPUPROF_TESTS_LIVE_BURN_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)

/* Keeps a function's own frame and name: it is not inlined, cloned or merged with a twin. */
#ifdef __clang__
#define OWN_FRAME __attribute__((noinline, disable_tail_calls))
#else
#define OWN_FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static inline int64_t cpu_clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

/* Defines `int64_t name(int ms)`, which repeats `step` for that much of its thread's CPU time and
 * returns the nanoseconds that it really took. It seldom reads the CPU clock: each reading lets a
 * busy scheduler end the thread's turn between two ticks, where no timer can sample it. */
#define BURNER_OF(name, step)                                                                      \
  OWN_FRAME int64_t name(int ms) {                                                                 \
    int64_t start_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);                                      \
    int64_t spent_ns = 0;                                                                          \
    while (spent_ns < ms * NS_PER_MS) {                                                            \
      int64_t until_ns = cpu_clock_ns(CLOCK_MONOTONIC) + ms * NS_PER_MS - spent_ns;                \
      do {                                                                                         \
        for (int i = 0; i < 50000; i++)                                                            \
          step();                                                                                  \
      } while (cpu_clock_ns(CLOCK_MONOTONIC) < until_ns);                                          \
      spent_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;                                 \
    }                                                                                              \
    return spent_ns;                                                                               \
  }                                                                                                \
  _Static_assert(1, "a semicolon follows")

/* A macro, because an inlined function would be a frame of its own in a build with -g. */
#define burn_step()                                                                                \
  do {                                                                                             \
    volatile unsigned value = 1;                                                                   \
    for (int round = 0; round < 8; round++)                                                        \
      value = value * 3 + 1;                                                                       \
  } while (0)

/* The same for plain arithmetic, so that nearly all of the time is the function's own. */
#define BURNER(name) BURNER_OF(name, burn_step)

#endif
