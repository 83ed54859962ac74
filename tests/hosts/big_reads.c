// Reads megabytes at a time from the zero and urandom devices and insists on full counts.
// The kernel cuts such a read short when a signal is pending, whatever SA_RESTART says.
// A profiler must account for the kernel time without raising its signal in mid-call.
// expect: exit=0 hot=hot_big_reads:800
#include "host.h"

static char buffer[16 << 20];

INLINE void read_repeatedly(const char *device, ssize_t size) {
  int fd = open(device, O_RDONLY);
  CHECK_SYS(fd >= 0);
  FOR_CPU_MS(400) {
    ssize_t got = read(fd, buffer, size);
    CHECK(got == size, "%s gave %zd of %zd bytes", device, got, size);
  }
  close(fd);
  say(device);
}

// Two inlined call sites, because pprof may discard a second frame that every sample shares.
HOT void hot_big_reads(void) {
  read_repeatedly("/dev/zero", sizeof buffer);
  read_repeatedly("/dev/urandom", 2 << 20);
}

int main(void) {
  hot_big_reads();
  return 0;
}
