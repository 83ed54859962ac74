#include "live/support/live.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

const char *build_path(const char *relative) {
  static char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", getenv("BUILDDIR"), relative);
  return path;
}

const char *command_output(const char *command) {
  static char output[1 << 20];
  FILE *stream = popen(command, "r");
  assert_non_null(stream);
  size_t size = fread(output, 1, sizeof output - 1, stream);
  output[size] = '\0';
  if (pclose(stream) != 0 || size == sizeof output - 1)
    fail_msg("`%s` failed, or printed too much", command);
  return output;
}
