/* A host with the library linked in, in which use number $FAIL_NTH of $FAIL_CALL fails, counting
 * from before the library's constructor. The call is a file operation, or "allocation".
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

__attribute__((constructor(101))) static void faults_arm(void) {
  const char *call = getenv("FAIL_CALL");
  const char *nth = getenv("FAIL_NTH");
  if (call == NULL || nth == NULL)
    return;
  if (strcmp(call, "allocation") == 0)
    allocation_fail_nth(strtol(nth, NULL, 10));
  else
    file_fault_at(call, strtol(nth, NULL, 10));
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
