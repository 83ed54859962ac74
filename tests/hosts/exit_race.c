// In each of 30 children, threads end the process at once by exit, _exit, exec and SIGTERM.
// Whichever wins, a profiler must not hang, change the status or leave half a file.
// expect: exit=0
#include "host.h"

static pthread_barrier_t barrier;

static void *leave(void *way) {
  burn_ms(2);
  pthread_barrier_wait(&barrier);
  switch ((intptr_t)way) {
  case 0:
    exit(0);
  case 1:
    _exit(0);
  case 2:
    execl("/bin/true", "true", NULL);
    break;
  default:
    raise(SIGTERM);
  }
  for (;;)
    pause();
}

int main(void) {
  for (int i = 0; i < 30; i++) {
    int status, ways = 2 + i % 3;
    pid_t child = fork_mortal();
    if (child == 0) {
      pthread_barrier_init(&barrier, NULL, ways);
      run_threads(ways, leave);
    }
    CHECK_SYS(waitpid(child, &status, 0) == child);
    status = shell_status(status);
    CHECK(status == 0 || (ways == 4 && status == 128 + SIGTERM), "a child ended with %d", status);
  }
  say("all children ended");
  return 0;
}
