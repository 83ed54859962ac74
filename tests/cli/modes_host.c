/* modes_host MS KIND...: spends that much CPU time on each kind of work in turn. At the end it
 * prints the percent of its time that the kernel has counted as its own. */
#include "live/support/burn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BYTES = 1 << 20 };

static void *(*volatile fill)(void *, int, size_t) = memset;

static char *map_fresh(void) {
  char *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    exit(EXIT_FAILURE);
  return memory;
}

OWN_FRAME static void touch(void) {
  char *memory = map_fresh();
  for (size_t i = 0; i < BYTES; i += 4096)
    ((volatile char *)memory)[i] = 1;
  munmap(memory, BYTES);
}

OWN_FRAME static void fill_fresh(void) { munmap(fill(map_fresh(), 1, BYTES), BYTES); }

OWN_FRAME static void fill_warm(void) {
  static char memory[BYTES / 4];
  for (int i = 0; i < 100; i++)
    fill(memory, i, sizeof memory);
}

OWN_FRAME static void call(void) {
  for (int i = 0; i < 2000; i++)
    getppid();
}

static inline __attribute__((always_inline)) void inlined_step(void) { burn_step(); }

OWN_FRAME static void compute(void) {
  for (int i = 0; i < 100000; i++)
    inlined_step();
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*work)(void);
  } kinds[] = {{"touch", touch},
               {"fill_fresh", fill_fresh},
               {"fill_warm", fill_warm},
               {"call", call},
               {"compute", compute}};
  for (int i = 2; i < argc; i++) {
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
      const int64_t until_ns =
          cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) + strtol(argv[1], NULL, 10) * NS_PER_MS;
      while (strcmp(argv[i], kinds[kind].name) == 0 &&
             cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
        for (int round = 0; round < 16; round++)
          kinds[kind].work();
    }
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  const long user = usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec;
  const long kernel = usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec;
  printf("kernel %ld\n", 100 * kernel / (user + kernel + 1));
  return 0;
}
