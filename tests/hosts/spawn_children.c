// Starts children with system, popen, vfork and posix_spawn between spells of work.
// A profiler must leave their status, output and signal state alone, survive a child that
// shares its memory, and not let children overwrite the parent's profile.
// expect: exit=0 hot=hot_spawn_children:500 child=hot_spawn_children_child:400
#include "host.h"

#include <spawn.h>

static char *no_environment[] = {NULL};

HOT void hot_spawn_children(void) { burn_ms(100); }

HOT void hot_spawn_children_child(void) { burn_ms(400); }

static void spawn_self(char *role, char **environment) {
  char *args[] = {self_path(), role, NULL};
  pid_t child;
  int error = posix_spawn(&child, args[0], NULL, NULL, args, environment);
  CHECK(error == 0, "posix_spawn: %s", strerror(error));
  expect_child(child, 0);
}

static void vfork_self(void) {
  char *args[] = {self_path(), "check", NULL};
  // NOLINTNEXTLINE(*.insecureAPI.vfork,*-unsafe-functions,cert-msc24-c,cert-msc33-c): the subject
  pid_t child = vfork();
  if (child == 0) {
    execve(args[0], args, no_environment);
    _exit(127);
  }
  CHECK_SYS(child > 0);
  expect_child(child, 0);
}

static void run_shells(void) {
  char output[64] = "";
  CHECK(shell_status(system("exit 7")) == 7, "system gave the wrong status");
  FILE *shell = popen("echo hello", "r");
  CHECK_SYS(shell != NULL);
  size_t length = fread(output, 1, sizeof output - 1, shell);
  CHECK(length == 6 && strcmp(output, "hello\n") == 0, "popen gave '%s'", output);
  CHECK(pclose(shell) == 0, "pclose gave the wrong status");
}

int main(int argc, char **argv) {
  if (argc > 1) {
    if (strcmp(argv[1], "work") == 0)
      hot_spawn_children_child();
    else
      check_clean_signal_state();
    return 0;
  }
  for (int round = 0; round < 5; round++) {
    vfork_self();
    run_shells();
    spawn_self("check", no_environment);
    hot_spawn_children();
  }
  spawn_self("work", environ);
  CHECK(wait(NULL) == -1 && errno == ECHILD, "found a child that this program did not start");
  say("all children behaved");
  return 0;
}
