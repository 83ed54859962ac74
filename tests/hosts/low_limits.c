// Runs itself with no room for timers, threads, memory, descriptors or files, one at a time.
// A profiler may give up, with one line each time, but the program must run on.
// expect: exit=0 complaints=10
#include "root.h"

#include <sys/resource.h>

static const struct {
  int resource;
  rlim_t most;
} limits[] = {{RLIMIT_SIGPENDING, 0},
              {RLIMIT_NPROC, 0},
              {RLIMIT_AS, 16 << 20},
              {RLIMIT_NOFILE, 4},
              {RLIMIT_FSIZE, 0}};

static void run_limited(int index, int again) {
  struct rlimit limit = {limits[index].most, limits[index].most};
  if (limits[index].resource == RLIMIT_FSIZE) { // A complaint in a file would break this limit.
    const int null = open("/dev/null", O_WRONLY);
    CHECK_SYS(null >= 0 && dup2(null, STDERR_FILENO) >= 0);
  }
  CHECK_SYS(setrlimit(limits[index].resource, &limit) == 0);
  if (limits[index].resource == RLIMIT_NPROC && geteuid() == 0) { // Root is exempt.
    if (setuid(NOBODY) != 0)
      skip_part("root cannot change its user, so the limit on threads has no effect");
    again = 0;
  }
  if (again)
    CHECK_SYS(execl(self_path(), "low_limits", "work", NULL) == 0);
  pid_t child = fork();
  if (child > 0)
    expect_child(child, 0);
}

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; argc == 1 && i < 2 * COUNT(limits); i++) {
    pid_t child = fork_mortal();
    if (child == 0) {
      run_limited(i / 2, i % 2);
      break;
    }
    expect_child(child, 0);
    say("survived a limit");
  }
  burn_ms(20);
  return 0;
}
