/* A program that knows nothing of the profiler. Two threads burn CPU time, and it prints one line.
 *
 *   plain_host MS STATUS [FOLDER]
 *
 * It ends with STATUS, after changing to FOLDER. */
#include "live/support/burn.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static BURNER(burn_in_main);
static BURNER(burn_in_helper);

static void *helper_main(void *ms) {
  pthread_setname_np(pthread_self(), "sidekick");
  burn_in_helper(*(int *)ms);
  return NULL;
}

int main(int argc, char **argv) {
  if (argc < 3 || (argc > 3 && chdir(argv[3]) != 0))
    return EXIT_FAILURE;
  int ms = (int)strtol(argv[1], NULL, 10);
  pthread_t helper;
  if (pthread_create(&helper, NULL, helper_main, &ms) != 0)
    return EXIT_FAILURE;
  burn_in_main(ms);
  pthread_join(helper, NULL);
  puts("done");
  return (int)strtol(argv[2], NULL, 10);
}
