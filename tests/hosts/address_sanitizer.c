// Is built with AddressSanitizer, which wraps threads, signals and the allocator itself.
// A profiler must let it start, cause no report, and still see where the time goes.
// expect: exit=0 hot=hot_address_sanitizer:450
// build: -fsanitize=address
#include "allocate.h"

HOT void *hot_address_sanitizer(void *unused) {
  allocate_for_ms(75);
  burn_ms(75);
  return unused;
}

int main(void) {
  run_threads(2, hot_address_sanitizer);
  pid_t child = fork_mortal();
  if (child == 0) {
    burn_ms(20);
    _exit(0);
  }
  expect_child(child, 0);
  hot_address_sanitizer(NULL);
  say("no report");
  return 0;
}
