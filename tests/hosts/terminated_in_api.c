// A child gets SIGTERM while it calls the profiler, just as that maps more memory for its own heap.
// It must die of the signal at once, and not wait for a collector that needs the same heap.
// build: -rdynamic
// expect: exit=0
#include "api.h"

#include <sys/syscall.h>

static __thread volatile int is_armed;

// The profiler's calls bind to this.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
long syscall(long number, ...) {
  static long (*next)(long, ...);
  long words[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < COUNT(words); i++)
    words[i] = va_arg(list, long);
  va_end(list);
  if (is_armed && number == SYS_mmap && words[1] == 512 << 10)
    raise(SIGTERM);
  if (next == NULL)
    next = find_symbol(RTLD_NEXT, "syscall");
  return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int main(void) {
  __typeof__(cpuprof_profile_load) *load = find_symbol(open_api(), "cpuprof_profile_load");
  char path[64];
  const int file = memfd_create("folded", 0);
  CHECK_SYS(dprintf(file, "main;work 1\n") > 0);
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  pid_t child = fork_mortal();
  if (child == 0) {
    cpuprof_profile *leaked;
    burn_ms(50);
    is_armed = 1;
    for (int i = 0; i < 10000; i++)
      CHECK_API(load(path, &leaked));
    fail("the profiler's heap never grew");
  }
  expect_child(child, 128 + SIGTERM);
  say("the child ended");
  return 0;
}
