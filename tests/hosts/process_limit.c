// A pre-forking server with 20 workers under a limit of 30 tasks. Half of them exec, and one of
// each kind works. A profiler's own threads must not make the host's fork fail.
// expect: exit=0 hot=hot_process_limit:200 child=hot_forked:300 child=hot_started:300
#include "root.h"

#include <sys/resource.h>

HOT void hot_process_limit(void) { burn_ms(200); }
HOT void hot_forked(void) { burn_ms(300); }
HOT void hot_started(void) { burn_ms(300); }

static int serve(void (*work)(void)) {
  char byte;
  const int status = read(STDIN_FILENO, &byte, 1) != 0;
  if (work != NULL)
    work();
  return status;
}

// The new user may be unable to reach a preloaded library by its path.
static void preload_by_descriptor(void) {
  char path[64];
  const char *preload = getenv("LD_PRELOAD");
  if (preload != NULL && strchr(preload, ' ') == NULL) {
    snprintf(path, sizeof path, "/proc/self/fd/%d", open(preload, O_RDONLY));
    setenv("LD_PRELOAD", path, 1);
  }
}

int main(int argc, char **argv) {
  if (argc > 1) {
    sigset_t blocked;
    sigemptyset(&blocked);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigisemptyset(&blocked),
          "signals are blocked");
    return serve(argv[1][0] != '\0' ? hot_started : NULL);
  }
  int hold[2];
  preload_by_descriptor();
  skip_unless(setuid(100000 + (uid_t)getpid() % 50000) == 0);
  CHECK_SYS(setrlimit(RLIMIT_NPROC, &(struct rlimit){30, 30}) == 0 && pipe2(hold, O_CLOEXEC) == 0);
  for (int i = 0; i < 20; i++) {
    const pid_t child = fork();
    CHECK(child >= 0, "fork of worker %d: %s", i, strerror(errno));
    if (child == 0) {
      CHECK_SYS(close(hold[1]) == 0 && dup2(hold[0], STDIN_FILENO) == STDIN_FILENO);
      if (i == 19)
        burn_ms(20); // so that there is a profile to save
      if (i % 2 == 1)
        CHECK_SYS(execl("/proc/self/exe", argv[0], i == 19 ? "work" : "", NULL) == 0);
      _exit(serve(i == 18 ? hot_forked : NULL));
    }
    usleep(10000);
  }
  close(hold[1]);
  for (int status; wait(&status) > 0;)
    CHECK(status == 0, "a worker ended with %d", shell_status(status));
  hot_process_limit();
  say("done");
  return 0;
}
