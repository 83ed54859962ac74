/* Opens the library by dlopen, where it cannot wrap pthread_create, and profiles three threads.
 *
 *   dlopen_host LIBRARY OUTPUT MS [FOLDER]
 *
 * It changes to FOLDER first. */
#include "live/support/burn.h"

#include <cpuprof.h>

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LOOK_UP(library, function) ((__typeof__(function) *)dlsym(library, #function))

static BURNER(burn_in_main);
static BURNER(burn_in_older);
static BURNER(burn_in_newer);

static int ms;
static pthread_barrier_t started;

static void *older_main(void *unused) {
  pthread_barrier_wait(&started);
  burn_in_older(ms);
  return unused;
}

static void *newer_main(void *unused) {
  burn_in_newer(ms);
  return unused;
}

static int report(void *library, int status) {
  fprintf(stderr, "%d: %s\n", status, LOOK_UP(library, cpuprof_last_error)());
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  pthread_t older, newer;
  pthread_barrier_init(&started, NULL, 2);
  if (argc < 4 || (argc > 4 && chdir(argv[4]) != 0) ||
      pthread_create(&older, NULL, older_main, NULL) != 0)
    return EXIT_FAILURE;
  ms = (int)strtol(argv[3], NULL, 10);
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    fprintf(stderr, "%s\n", dlerror());
    return EXIT_FAILURE;
  }
  int status = LOOK_UP(library, cpuprof_start)(1000, 1);
  if (status != 0)
    return report(library, status);

  pthread_barrier_wait(&started);
  if (pthread_create(&newer, NULL, newer_main, NULL) != 0)
    return EXIT_FAILURE;
  burn_in_main(ms);
  pthread_join(older, NULL);
  pthread_join(newer, NULL);
  status = LOOK_UP(library, cpuprof_stop_to_file)(argv[2]);
  return status != 0 ? report(library, status) : dlclose(library);
}
