/* A host with the library linked in, in which allocation number $FAIL_ALLOCATION or file operation
 * number $FAIL_FILE fails, counting from before the library's constructor.
 *
 *   failing_host wait FILE   burns, waits, and says whether a checkpoint has made FILE
 *   failing_host api FILE    takes a profile through the API, and repeats a call that fails
 *
 * After the library's destructor it prints "failed: " and what failed, if anything did. */
#include "faults/file_faults.h"
#include "live/support/burn.h"
#include "support/allocation.h"

#include <cpuprof.h>

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BURN_MS = 25, CHECKPOINT_WAIT_US = 1300000 };

static BURNER(burn_while_failing);

static long number_in(const char *variable) {
  const char *text = getenv(variable);
  return text != NULL ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor(101))) static void faults_arm(void) {
  allocation_fail_nth(number_in("FAIL_ALLOCATION"));
  file_fault_at(number_in("FAIL_FILE"));
}

__attribute__((destructor(101))) static void faults_report(void) {
  const char *call = allocation_failed() ? "allocation" : file_fault_call();
  if (call != NULL)
    printf("failed: %s\n", call);
}

static bool is_explained(int result) { return result < 0 && cpuprof_last_error()[0] != '\0'; }

static int use_api(const char *path) {
  int result = cpuprof_start(1000, 0);
  if (is_explained(result))
    result = cpuprof_start(1000, 0);
  if (result < 0)
    return 1;
  burn_while_failing(BURN_MS);
  /* How many reads come before the save depends on where samples fell, so it has its own count. */
  if (number_in("FAIL_SAVE") > 0 && cpuprof_stop_to_file("missing/file") == -ENOENT)
    file_fault_at(number_in("FAIL_SAVE"));
  result = cpuprof_stop_to_file(path);
  if (result == -EIO && strstr(cpuprof_last_error(), path) != NULL && access(path, F_OK) != 0)
    result = cpuprof_stop_to_file(path);
  return result < 0 ? 2 : 0;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 3;
  if (strcmp(argv[1], "api") == 0)
    return use_api(argv[2]);
  burn_while_failing(BURN_MS);
  usleep(CHECKPOINT_WAIT_US);
  puts(access(argv[2], F_OK) == 0 ? "checkpoint" : "no checkpoint");
  return 0;
}
