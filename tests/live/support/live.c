#include "live/support/live.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HANG_LIMIT_S = 120 };

static char home[PATH_MAX];
static char scratch[PATH_MAX];
static cpuprof_profile *stopped;

int live_setup(void **state) {
  (void)state;
  alarm(HANG_LIMIT_S);
  const char *parent = getenv("TMPDIR");
  snprintf(scratch, sizeof scratch, "%s/cpuprof-test-XXXXXX", parent ? parent : "/tmp");
  if (!getcwd(home, sizeof home) || !mkdtemp(scratch))
    return -1;
  if (setenv("BUILDDIR", home, 0) != 0 || setenv("SCRATCH", scratch, 1) != 0)
    return -1;
  return chdir(scratch);
}

int live_teardown(void **state) {
  (void)state;
  cpuprof_stop(NULL);
  cpuprof_profile_free(stopped);
  stopped = NULL;
  return chdir(home) || system("rm -r \"$SCRATCH\"");
}

void live_check_status(int status, int expected, const char *call, const char *file, int line) {
  if (status == expected)
    return;
  print_error("%s gave %d, not %d; last error: %s\n", call, status, expected, cpuprof_last_error());
  _fail(file, line);
}

void live_check_contains(const char *text, const char *part, const char *file, int line) {
  if (strstr(text, part))
    return;
  print_error("no \"%s\" in: %s\n", part, text);
  _fail(file, line);
}

const cpuprof_profile *live_stop(void) {
  cpuprof_profile_free(stopped);
  stopped = NULL;
  assert_ok(cpuprof_stop(&stopped));
  return stopped;
}
