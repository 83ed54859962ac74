/* Small programs to be profiled.
 *
 *   host deep      spins for 2 s of CPU below 64 distinct functions
 *   host idle      prints the CPU and wall nanoseconds of 4 s in which 1,000 threads sleep
 *   host threads   prints the CPU nanoseconds of creating and joining a thread */
#include "base/clock.h"
#include "chain.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IDLE_THREADS = 1000, BRIEF_THREADS = 1000, SPINS = 10000000 };

FRAME static void spin(void) {
  while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < 2 * NS_PER_S)
    for (long i = 0; i < SPINS; i++)
      ESCAPE(i);
}

CHAIN_64(deep_, spin, false)

static pthread_t thread_start(void *(*run)(void *argument)) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, run, NULL) == 0)
    return thread;
  fputs("bench/host: cannot create a thread\n", stderr);
  exit(1);
}

static void *rest(void *argument) {
  for (;;)
    pause();
  return argument;
}

static void *leave(void *argument) { return argument; }

static void idle_measure(void) {
  for (int i = 0; i < IDLE_THREADS; i++)
    thread_start(rest);
  sleep(2);
  const int64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
  const int64_t wall_ns = clock_read_ns(CLOCK_MONOTONIC);
  sleep(4);
  printf("%lld %lld\n", (long long)(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns),
         (long long)(clock_read_ns(CLOCK_MONOTONIC) - wall_ns));
}

static void threads_measure(void) {
  pthread_join(thread_start(leave), NULL);
  const int64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
  for (int i = 0; i < BRIEF_THREADS; i++)
    pthread_join(thread_start(leave), NULL);
  printf("%lld\n", (long long)(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns) / BRIEF_THREADS);
}

int main(int argc, char **argv) {
  const char *mode = argc == 2 ? argv[1] : "";
  if (strcmp(mode, "deep") == 0) {
    deep_();
  } else if (strcmp(mode, "idle") == 0) {
    idle_measure();
  } else if (strcmp(mode, "threads") == 0) {
    threads_measure();
  } else {
    fputs("usage: host deep|idle|threads\n", stderr);
    return 2;
  }
  return 0;
}
