/* Starts N threads that each sleep for 1.4 s and end, and prints the milliseconds that they slept.
 */
#include "live/support/burn.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic int64_t slept_ns;

static OWN_FRAME void *sleeper(void *unused) {
  const int64_t start_ns = cpu_clock_ns(CLOCK_MONOTONIC);
  struct timespec left = {1, 400 * NS_PER_MS};
  while (nanosleep(&left, &left) != 0)
    continue;
  slept_ns += cpu_clock_ns(CLOCK_MONOTONIC) - start_ns;
  return unused;
}

int main(int argc, char **argv) {
  static pthread_t threads[4000];
  const long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  for (long i = 0; i < count; i++)
    if (pthread_create(&threads[i], &small, sleeper, NULL) != 0)
      return EXIT_FAILURE;
  for (long i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  printf("slept %lld\n", (long long)(slept_ns / NS_PER_MS));
  return EXIT_SUCCESS;
}
