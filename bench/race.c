#include "race.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TURN_NS = 2000000 };

struct spread {
  double low, median, high;
};

static double cpu_time_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double turn_ns(const struct contender *contender) {
  const double start_ns = cpu_time_ns();
  contender->run(contender->repeats);
  return cpu_time_ns() - start_ns;
}

void race_run(struct contender *contenders, size_t count) {
  for (struct contender *each = contenders; each < contenders + count; each++) {
    each->run(1);
    for (each->repeats = 1; turn_ns(each) < TURN_NS;)
      each->repeats *= 2;
  }
  for (size_t round = 0; round < RACE_ROUNDS; round++) {
    for (size_t i = 0; i < count; i++) {
      struct contender *each = &contenders[(round + i) % count];
      each->cost_ns[round] = turn_ns(each) / (double)each->repeats;
    }
  }
}

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static struct spread spread_of(const double *rounds) {
  double sorted[RACE_ROUNDS];
  memcpy(sorted, rounds, sizeof sorted);
  qsort(sorted, RACE_ROUNDS, sizeof sorted[0], compare_doubles);
  return (struct spread){sorted[RACE_ROUNDS / 10], sorted[RACE_ROUNDS / 2],
                         sorted[RACE_ROUNDS - 1 - RACE_ROUNDS / 10]};
}

void race_print_cost(const struct contender *contender) {
  const struct spread cost = spread_of(contender->cost_ns);
  printf("  %-26s %8.1f ns (%.1f to %.1f)\n", contender->name, cost.median, cost.low, cost.high);
}

bool race_print_ratio(const struct contender *ours, const struct contender *peer, double target) {
  double ratios[RACE_ROUNDS];
  for (size_t round = 0; round < RACE_ROUNDS; round++)
    ratios[round] = peer->cost_ns[round] / ours->cost_ns[round];
  const struct spread ratio = spread_of(ratios);
  printf("  %-26s %6.2f times as fast as %s (%.2f to %.2f)", ours->name, ratio.median, peer->name,
         ratio.low, ratio.high);
  if (target > 0)
    printf(", target %.2f: %s", target, ratio.median >= target ? "met" : "MISSED");
  putchar('\n');
  return ratio.median >= target;
}
