/* Serves requests of 1 ms, but for one that computes and one that sleeps for 200 ms. It prints when
 * the first of those ran, and how long each took. With "tree", a forked child does the same. */
#include "live/support/burn.h"

#include <cpuprof.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SPIN(ms)                                                                                   \
  for (const int64_t until_ns = cpu_clock_ns(CLOCK_MONOTONIC) + (ms) * NS_PER_MS;                  \
       cpu_clock_ns(CLOCK_MONOTONIC) < until_ns;)                                                  \
    for (int i = 0; i < 2000; i++)                                                                 \
  burn_step()

OWN_FRAME static void usual(void) { SPIN(1); }
OWN_FRAME static void compute(void) { SPIN(200); }

OWN_FRAME static void nap(void) {
  struct timespec left = {0, 200 * NS_PER_MS};
  while (nanosleep(&left, &left) != 0)
    continue;
}

static void serve(const char *name, void (*work)(void)) {
  const int64_t began_ns = cpu_clock_ns(CLOCK_REALTIME);
  cpuprof_span_begin("request");
  work();
  cpuprof_span_end();
  const int64_t ended_ns = cpu_clock_ns(CLOCK_REALTIME);
  if (name != NULL)
    printf("%s %lld\n%s-since %.6Lf\n%s-until %.6Lf\n", name, (long long)(ended_ns - began_ns),
           name, began_ns / 1e9L, name, ended_ns / 1e9L);
}

int main(int argc, char **argv) {
  const long count = strtol(argv[1], NULL, 10);
  const pid_t child = argc > 2 ? fork() : -1;
  for (long i = 0; i < count; i++) {
    serve(NULL, usual);
    if (i == count / 3 && child != 0)
      serve("compute", compute);
    if (i == count / 3 * 2 && child <= 0)
      serve("nap", nap);
  }
  for (int i = 0; i < 100000; i++) {
    cpuprof_span_begin("brief");
    cpuprof_span_end();
  }
  if (child > 0)
    waitpid(child, NULL, 0);
  return cpuprof_span_begin("stuck");
}
