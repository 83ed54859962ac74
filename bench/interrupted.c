/* Measures how much a profiler interrupts a thread, more finely than a workload's time can on a
 * noisy machine. Under so many KiB of stack, it reads the clock for a second, and prints the
 * milliseconds that went to gaps of 1 to 500 microseconds. Longer ones are the work of other
 * programs. */
#include <alloca.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv) {
  const size_t bytes = argc > 1 ? strtoul(argv[1], NULL, 10) << 10 : 0;
  char *room = memset(alloca(bytes + 1), 1, bytes + 1);
  int64_t lost_ns = 0;
  for (int64_t before = now_ns(), end = before + 1000000000, now; before < end; before = now) {
    __asm__ volatile("" : : "r"(room) : "memory");
    now = now_ns();
    lost_ns += now - before > 1000 && now - before < 500000 ? now - before : 0;
  }
  printf("%.3f\n", (double)lost_ns / 1e6);
  return 0;
}
