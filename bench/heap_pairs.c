/* heap_pairs THREADS PAIRS LIVE: prints the process's CPU nanoseconds for one malloc and free pair,
 * while LIVE other blocks are in use. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_THREADS = 16, WINDOW = 64 };

static long pairs;

static double cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *churn(void *unused) {
  void *volatile window[WINDOW] = {NULL};
  for (size_t i = 0; i < (size_t)pairs; i++) {
    free(window[i % WINDOW]);
    window[i % WINDOW] = malloc(16 + i % 8 * 16);
  }
  for (size_t i = 0; i < WINDOW; i++)
    free(window[i]);
  return unused;
}

int main(int argc, char **argv) {
  static void *volatile held;
  pthread_t threads[MAX_THREADS];
  const long count = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
  if (count < 1 || count > MAX_THREADS)
    return 2;
  pairs = strtol(argv[2], NULL, 10);
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the blocks are to stay live until the end */
  for (long live = strtol(argv[3], NULL, 10); live > 0; live--)
    if ((held = malloc(100)) == NULL)
      return 1;
  const double start_ns = cpu_ns();
  for (long i = 0; i < count; i++)
    if (pthread_create(&threads[i], NULL, churn, held) != 0)
      return 1;
  for (long i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  printf("pair_ns %.2f\n", (cpu_ns() - start_ns) / (double)(pairs * count));
  return 0;
}
