/* Times contenders against each other. Their turns alternate, and each ratio is taken within one
 * round, so that a machine whose speed drifts treats all alike. */
#ifndef CPUPROF_BENCH_RACE_H
#define CPUPROF_BENCH_RACE_H

#include <stdbool.h>
#include <stddef.h>

enum { RACE_ROUNDS = 41 };

struct contender {
  const char *name;
  void (*run)(size_t repeats);
  size_t repeats;              /* in one turn; set by race_run */
  double cost_ns[RACE_ROUNDS]; /* the thread's CPU time for one repeat; set by race_run */
};

void race_run(struct contender *contenders, size_t count);

void race_print_cost(const struct contender *contender);

/* Prints how many times as fast `ours` is: the median round, and the spread of the middle 80%.
 * False if the median is below `target`, which is 0 for a ratio that only informs. */
bool race_print_ratio(const struct contender *ours, const struct contender *peer, double target);

#endif
