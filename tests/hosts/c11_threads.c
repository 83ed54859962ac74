// Starts threads with thrd_create, which does not go through the public pthread_create.
// A profiler must find them, and keep their results.
// expect: exit=0 hot=hot_c11_threads:600
#include "host.h"

#include <threads.h>

HOT int hot_c11_threads(void *unused) {
  burn_ms(300);
  return unused == NULL ? -5 : 0;
}

int main(void) {
  thrd_t threads[2];
  for (int i = 0; i < COUNT(threads); i++)
    CHECK(thrd_create(&threads[i], hot_c11_threads, NULL) == thrd_success, "thrd_create failed");
  for (int i = 0, result; i < COUNT(threads); i++)
    CHECK(thrd_join(threads[i], &result) == thrd_success && result == -5, "the result was lost");
  say("threads joined");
  return 0;
}
