/* The memory of the flight recorder, and of a profile of slow spans, over a long run.
 *
 * Time is scaled: a recorder of 0.5 s at 4,000 Hz turns over in 90 s as often as one of 20 s at
 * 100 Hz does in an hour, with as many samples. Stacks, labels and threads keep changing. */
#include <cpuprof.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SECONDS = 90, PARTS = 6 };

static volatile unsigned sink;

static double now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static long resident_kb(void) {
  char line[256];
  long kb = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (status != NULL && fgets(line, sizeof line, status) != NULL)
    if (__builtin_strncmp(line, "VmRSS:", 6) == 0)
      kb = strtol(line + 6, NULL, 10);
  if (status != NULL)
    fclose(status);
  return kb;
}

/* The bits of `path` choose the calls. */
// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) static void descend(unsigned path, int depth) {
  if (depth == 0) {
    for (int i = 0; i < 20000; i++)
      sink += (unsigned)i;
  } else if (path % 2 == 0) {
    descend(path / 2, depth - 1);
    sink += 2;
  } else {
    descend(path / 2, depth - 1);
    sink ^= 1;
  }
}

static void *serve(void *depth) {
  static unsigned request;
  for (const double until_s = now_s() + 0.05; now_s() < until_s;) {
    char name[32];
    snprintf(name, sizeof name, "tenant %u", ++request / 1000 % 50);
    cpuprof_label_set("tenant", name);
    cpuprof_span_begin("request");
    for (int i = 0; i < (request % 20 == 0 ? 200 : 1); i++)
      descend(request * 2654435761U >> 8, *(int *)depth);
    cpuprof_span_end();
  }
  return NULL;
}

/* False if the last third of the run needs a tenth more than the middle one. */
static int run(const char *what, struct cpuprof_options options, int depth, int seconds) {
  long most_kb[PARTS] = {0};
  options.size = sizeof options;
  options.freq = 4000;
  if (cpuprof_session_start(what, &options) != 0)
    return 0;
  printf("%s, the most MB resident in each sixth of %d s:", what, seconds);
  for (int part = 0; part < PARTS; part++) {
    for (const double until_s = now_s() + (double)seconds / PARTS; now_s() < until_s;) {
      pthread_t thread;
      if (pthread_create(&thread, NULL, serve, &depth) != 0 || pthread_join(thread, NULL) != 0)
        return 0;
      most_kb[part] = resident_kb() > most_kb[part] ? resident_kb() : most_kb[part];
    }
    printf(" %.1f", (double)most_kb[part] / 1024);
  }
  const double ratio = (double)(most_kb[4] + most_kb[5]) / (double)(most_kb[2] + most_kb[3]);
  printf("\n  the last third against the middle: %.3f, target 1.1: %s\n", ratio,
         ratio <= 1.1 ? "met" : "MISSED");
  return cpuprof_session_stop(what, NULL) == 0 && ratio <= 1.1;
}

int main(int argc, char **argv) {
  const int seconds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : SECONDS;
  int met = run("The flight recorder", (struct cpuprof_options){.last_ms = 500}, 20, seconds);
  met &= run("Slow spans alone", (struct cpuprof_options){.slower_than_ms = 1}, 8, seconds);
  return !met;
}
