/* Spends its time under nested inlined calls.
 *
 *   nest [delete | REPLACEMENT]    first deletes its own file, or moves another over it */
#include "nest.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BURN_MS = 80, STATUS_SAW_CHILD = 3 };

static void on_child(int number) {
  (void)number;
  _exit(STATUS_SAW_CHILD);
}

INLINED void nest_outer(void) {
  nest_work(); /* at nest_outer */
  progress++;
}

int main(int argc, char **argv) {
  signal(SIGCHLD, on_child);
  if (argc > 1 && (strcmp(argv[1], "delete") == 0 ? unlink(argv[0]) : rename(argv[1], argv[0]))) {
    perror(argv[1]);
    return 1;
  }
  const clock_t end = clock() + BURN_MS * (CLOCKS_PER_SEC / 1000);
  while (clock() < end) {
    nest_outer(); /* at main */
  }
  puts("done");
  return 0;
}
