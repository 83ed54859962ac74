/* Opens the library by dlopen, and profiles work under labels.
 *
 *   labelling_host LIBRARY OUTPUT tenants|requests */
#include "live/support/burn.h"

#include <cpuprof.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALL(function) ((__typeof__(function) *)dlsym(library, #function))

static BURNER(burn_for_red);
static BURNER(burn_for_blue);

static void *library;

static void *serve_blue(void *unused) {
  CALL(cpuprof_label_set)("tenant", "blue");
  burn_for_blue(200);
  return unused;
}

static int serve_tenants(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, serve_blue, NULL) != 0)
    return -1;
  burn_for_red(200);
  return pthread_join(thread, NULL);
}

/* Runs until a sample has fallen on more values than a profile keeps. */
static int serve_requests(void) {
  const struct cpuprof_info *info = NULL;
  int64_t samples = 0;
  for (int request = 0; samples < 4600; request++) {
    char value[16];
    snprintf(value, sizeof value, "%d", request);
    CALL(cpuprof_label_set)("request", value);
    for (int i = 0; i < 500; i++)
      burn_step();
    if (request % 20000 != 0)
      continue;
    cpuprof_profile *profile = NULL;
    if (CALL(cpuprof_session_snapshot)(NULL, &profile) != 0 ||
        CALL(cpuprof_profile_info)(profile, &info) != 0)
      return -1;
    samples = info->samples;
    CALL(cpuprof_profile_free)(profile);
  }
  return 0;
}

int main(int argc, char **argv) {
  library = argc == 4 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library == NULL)
    return EXIT_FAILURE;
  const int has_requests = strcmp(argv[3], "requests") == 0;
  const struct cpuprof_options options = {.size = sizeof options,
                                          .freq = has_requests ? CPUPROF_MAX_FREQ : 1000};
  cpuprof_profile *profile = NULL;
  if (CALL(cpuprof_label_set)("tenant", "red") == 0 &&
      CALL(cpuprof_session_start)("shop", &options) == 0 &&
      (has_requests ? serve_requests() : serve_tenants()) == 0 &&
      CALL(cpuprof_session_stop)("shop", &profile) == 0 &&
      CALL(cpuprof_profile_save)(profile, argv[2]) == 0)
    return EXIT_SUCCESS;
  fprintf(stderr, "%s\n", CALL(cpuprof_last_error)());
  return EXIT_FAILURE;
}
