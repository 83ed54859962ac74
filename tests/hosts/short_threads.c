// Runs 2000 threads, four at a time, each for a little over half a millisecond.
// A profiler must sample threads that live for less than one period, and must give back
// whatever it set up for each of them.
// expect: exit=0 hot=hot_short_threads:1060
#include "host.h"

HOT void *hot_short_threads(void *unused) {
  burn_us(500);
  return unused;
}

static int count_lines(const char *path) {
  FILE *file = fopen(path, "r");
  int lines = 0;
  CHECK_SYS(file != NULL);
  for (int c; (c = getc(file)) != EOF;)
    lines += c == '\n';
  fclose(file);
  return lines;
}

int main(void) {
  for (int wave = 0; wave < 500; wave++)
    run_threads(4, hot_short_threads);
  CHECK(count_entries("/proc/self/fd") < 200, "descriptors leaked");
  CHECK(count_lines("/proc/self/maps") < 1000, "mappings leaked");
  if (access("/proc/self/timers", R_OK) == 0)
    CHECK(count_lines("/proc/self/timers") < 1000, "timers leaked");
  else
    skip_part("this kernel has no /proc/self/timers, so leaked timers are not counted");
  say("2000 threads joined");
  return 0;
}
