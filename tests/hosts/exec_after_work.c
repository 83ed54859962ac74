// Fails one exec, works, execs itself, works again, then execs itself with no environment.
// A profiler must carry on after the failed exec, save its samples before each real one, and
// leave no timer, pending signal or changed mask to the next image.
// expect: exit=0 hot=hot_exec_after_work:500 child=hot_exec_after_work_child:400
#include "host.h"

HOT void hot_exec_after_work(void) { burn_ms(500); }

HOT void hot_exec_after_work_child(void) { burn_ms(400); }

int main(int argc, char **argv) {
  if (argc == 1) {
    CHECK(execl("", argv[0], NULL) == -1 && errno == ENOENT, "the failed exec lost its errno");
    hot_exec_after_work();
    say("first image done");
    execl(self_path(), argv[0], "second", NULL);
    fail("exec: %s", strerror(errno));
  }
  if (strcmp(argv[1], "second") == 0) {
    char *no_environment[] = {NULL};
    hot_exec_after_work_child();
    say("second image done");
    execle(self_path(), argv[0], "third", NULL, no_environment);
    fail("exec: %s", strerror(errno));
  }
  check_clean_signal_state();
  burn_ms(50);
  say("third image done");
  return 0;
}
