/* Runs through ever new stacks: `many_stacks_host spin|allocate DEPTH COUNT`. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))

static volatile unsigned sink;
static void *volatile block;
static void (*work)(void);

static long cpu_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

APART static void spin(void) {
  for (const long end_us = cpu_us() + 250; cpu_us() < end_us;)
    for (int i = 0; i < 10000; i++)
      sink++;
}

APART static void allocate(void) {
  block = malloc(100);
  free(block);
}

/* The bits of `path` choose between two calls, in the frames nearest to the work. */
// NOLINTNEXTLINE(misc-no-recursion)
APART static void descend(int depth, unsigned path) {
  if (depth == 0) {
    work();
    sink += 1;
  } else if (depth <= 32 && (path >> (32 - depth) & 1) != 0) {
    descend(depth - 1, path);
    sink += 2;
  } else {
    descend(depth - 1, path);
    sink ^= 3;
  }
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  work = strcmp(argv[1], "spin") == 0 ? spin : allocate;
  for (unsigned path = 0; path < strtoul(argv[3], NULL, 10); path++)
    descend((int)strtol(argv[2], NULL, 10), path);
  return 0;
}
