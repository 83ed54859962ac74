/* Runs three scripts in turn at one address, as a JIT would, and lists each in its perf map.
 *
 *   jit_host MS
 *
 * It prints its pid, and waits for the end of its input. */
#include "live/support/burn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A function with a frame pointer, which counts its argument down to zero. */
#ifdef __x86_64__
static const uint8_t LOOP[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#else
static const uint32_t LOOP[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
                                0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif

static OWN_FRAME void run(FILE *map, char *code, const char *name, long ms) {
  memcpy(code, LOOP, sizeof LOOP);
  __builtin___clear_cache(code, code + sizeof LOOP);
  fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof LOOP, name);
  fflush(map);
  const int64_t end_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NS_PER_MS;
  while (cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
    ((void (*)(long))code)(30000000);
}

static OWN_FRAME void first(FILE *map, char *code, long ms) { run(map, code, "script_1", ms); }
static OWN_FRAME void second(FILE *map, char *code, long ms) { run(map, code, "script_2", ms); }
static OWN_FRAME void third(FILE *map, char *code, long ms) { run(map, code, "script_3", ms); }

int main(int argc, char **argv) {
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  char *code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  FILE *map = argc == 2 && code != MAP_FAILED ? fopen(path, "w") : NULL;
  if (map == NULL)
    return EXIT_FAILURE;
  printf("pid %d\n", getpid());
  fflush(stdout);
  while (getchar() != EOF)
    continue;
  const long ms = strtol(argv[1], NULL, 10);
  first(map, code, ms);
  second(map, code, ms);
  third(map, code, ms);
  return fclose(map) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
