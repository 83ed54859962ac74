/* in_step SECONDS: makes eight calls in turn, each of them once between any two ticks.
 * It prints the percent of the time that it had a processor. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int64_t tick_ns;
static volatile int calls[8];

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noinline)) static void spin_through(int phase) {
  while (now_ns() % tick_ns * 8 / tick_ns == phase)
    for (volatile int i = 0; i < 300; i = i + 1)
      continue;
}

#define PHASE(number) (spin_through(number), calls[number] = 1)

int main(int argc, char **argv) {
  struct timespec tick;
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  tick_ns = tick.tv_nsec;
  const long seconds = strtol(argv[argc - 1], NULL, 10);
  for (const int64_t end_ns = now_ns() + seconds * 1000000000; now_ns() < end_ns;)
    PHASE(0), PHASE(1), PHASE(2), PHASE(3), PHASE(4), PHASE(5), PHASE(6), PHASE(7);
  printf("running %ld\n", 100 * clock() / CLOCKS_PER_SEC / seconds);
}
