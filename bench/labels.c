/* What it costs to label a request, beside two ways in which a service notes one for its logs. */
#include "race.h"

#include <cpuprof.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TENANTS = 64, NAME_BYTES = 32 };

static char tenants[TENANTS][NAME_BYTES];
static pthread_key_t key;
static int failures;

static void set_label(size_t repeats) {
  for (size_t i = 0; i < repeats; i++)
    failures += cpuprof_label_set("tenant", tenants[i % TENANTS]) != 0;
}

static void format_note(size_t repeats) {
  char note[2 * NAME_BYTES];
  for (size_t i = 0; i < repeats; i++)
    failures += snprintf(note, sizeof note, "%s=%s", "tenant", tenants[i % TENANTS]) < 0;
}

static void keep_copy(size_t repeats) {
  for (size_t i = 0; i < repeats; i++) {
    free(pthread_getspecific(key));
    failures += pthread_setspecific(key, strdup(tenants[i % TENANTS])) != 0;
  }
}

int main(void) {
  for (int i = 0; i < TENANTS; i++)
    snprintf(tenants[i], NAME_BYTES, "customer-%d", i * i);
  if (pthread_key_create(&key, free) != 0 || cpuprof_label_set("service", "checkout") != 0 ||
      cpuprof_start(0, 0) != 0) {
    fprintf(stderr, "cannot begin: %s\n", cpuprof_last_error());
    return EXIT_FAILURE;
  }
  struct contender contenders[] = {{.name = "cpuprof_label_set", .run = set_label},
                                   {.name = "snprintf", .run = format_note},
                                   {.name = "strdup and setspecific", .run = keep_copy}};
  race_run(contenders, 3);
  puts("Changing one of two labels to a value seen before, while profiling (the aim is 50 ns):");
  for (size_t i = 0; i < 3; i++)
    race_print_cost(&contenders[i]);
  const bool met = race_print_ratio(&contenders[0], &contenders[1], 1);
  race_print_ratio(&contenders[0], &contenders[2], 0);
  return cpuprof_stop(NULL) != 0 || failures > 0 || !met;
}
