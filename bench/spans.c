/* What a span costs, beside the two readings of the clock that a service would make to log it. */
#include "race.h"

#include <cpuprof.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int failures;

static void mark_span(size_t repeats) {
  static const char *const names[] = {"GET /items", "PUT /items", "render", "database query"};
  for (size_t i = 0; i < repeats; i++)
    failures += cpuprof_span_begin(names[i % 4]) != 0 || cpuprof_span_end() != 0;
}

static void read_clock_twice(size_t repeats) {
  struct timespec now;
  for (size_t i = 0; i < 2 * repeats; i++)
    failures += clock_gettime(CLOCK_MONOTONIC, &now) != 0;
}

static bool race(const char *when, double target) {
  struct contender contenders[] = {{.name = "a span's begin and end", .run = mark_span},
                                   {.name = "clock_gettime twice", .run = read_clock_twice}};
  race_run(contenders, 2);
  puts(when);
  race_print_cost(&contenders[0]);
  race_print_cost(&contenders[1]);
  return race_print_ratio(&contenders[0], &contenders[1], target);
}

/* The targets are the aims, where reading the clock takes 25 ns. */
int main(void) {
  bool met = race("Without a profile (the aim is 10 ns):", 5);
  const struct cpuprof_options options = {.size = sizeof options, .freq = 1000, .keep_time = 1};
  if (cpuprof_session_start("spans", &options) != 0) {
    fprintf(stderr, "cannot begin: %s\n", cpuprof_last_error());
    return EXIT_FAILURE;
  }
  met &= race("While a profile keeps time (the aim is 100 ns):", 0.5);
  return cpuprof_session_stop("spans", NULL) != 0 || failures > 0 || !met;
}
