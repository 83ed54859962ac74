// Does all its work in threads started with every signal blocked, as many libraries do.
// A profiler must charge that time to the workers, not to the idle main thread, and must not
// wake the main thread from its sleep.
// expect: exit=0 hot=hot_blocked_workers:800
#include "host.h"

HOT void *hot_blocked_workers(void *unused) {
  sigset_t mask;
  burn_ms(400);
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  CHECK(sigismember(&mask, SIGTERM) && sigismember(&mask, SIGUSR1), "the mask was cleared");
  return unused;
}

int main(void) {
  sigset_t all, before;
  struct timespec nap = {0, 200000000};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t first = start_thread(hot_blocked_workers, NULL, 0);
  pthread_t second = start_thread(hot_blocked_workers, NULL, 0);
  pthread_sigmask(SIG_SETMASK, &before, NULL);

  int error = nanosleep(&nap, NULL) == 0 ? 0 : errno;
  join_thread(first);
  join_thread(second);
  CHECK(error == 0, "nanosleep in the idle main thread: %s", strerror(error));
  say("workers finished");
  return 0;
}
