#include "cli/record/browser.h"

#include "base/environment.h"
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 1000, STEP_MS = 10 };

/* The browser gets a session of its own and none of our streams, so that it outlives the terminal
 * and holds no pipe open. Returns its id, or a negative errno value. */
static pid_t spawn(const char *program, const char *page, const sigset_t *mask) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, mask);
  posix_spawn_file_actions_init(&actions);
  int result = 0;
  for (int fd = STDIN_FILENO; result == 0 && fd <= STDERR_FILENO; fd++)
    result = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  pid_t child = 0;
  const char *const argv[] = {program, page, NULL};
  result =
      result ?: posix_spawnp(&child, program, &actions, &attributes, (char *const *)argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return result != 0 ? -result : child;
}

/* One that is still running after a moment is taken to be the browser itself. */
static bool fails_soon(pid_t child) {
  int status = 0;
  for (int ms = 0; ms < PATIENCE_MS && waitpid(child, &status, WNOHANG) == 0; ms += STEP_MS)
    poll(NULL, 0, STEP_MS);
  return status != 0;
}

void browser_open(const char *path, const sigset_t *mask) {
  char page[PATH_MAX]; /* an absolute path cannot be taken for an option or a host's name */
  if (realpath(path, page) == NULL) {
    command_warn("cannot open %s: %s", path, strerror(errno));
    return;
  }
  const char *program = environment_text("BROWSER");
  pid_t child = program != NULL ? spawn(program, page, mask) : -ENOENT;
  if (child < 0) {
    program = "xdg-open";
    child = spawn(program, page, mask);
  }
  if (child < 0 || fails_soon(child))
    command_warn("%s could not open %s%s%s; open it yourself, or name a browser in BROWSER",
                 program, path, child < 0 ? ": " : "", child < 0 ? strerror(-child) : "");
}
