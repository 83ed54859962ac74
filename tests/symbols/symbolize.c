/* symbolize IN OUT [DEBUG_DIRS]: adds what this machine knows to a saved profile. It prints
 * the sum of its own peak memory and that of the reader of DWARF, in KiB. */
#include <cpuprof.h>
#include <stdio.h>
#include <sys/resource.h>

static long peak_kib(int who) {
  struct rusage usage = {0};
  getrusage(who, &usage);
  return usage.ru_maxrss;
}

int main(int argc, char **argv) {
  cpuprof_profile *bare = NULL;
  cpuprof_profile *named = NULL;
  if (argc < 3) {
    return 2;
  }
  const int failed = cpuprof_profile_load(argv[1], &bare) != 0 ||
                     cpuprof_profile_symbolize(bare, argv[3], &named) != 0 ||
                     cpuprof_profile_save(named, argv[2]) != 0;
  if (failed) {
    fprintf(stderr, "%s\n", cpuprof_last_error());
  }
  cpuprof_profile_free(bare);
  cpuprof_profile_free(named);
  printf("%ld\n", peak_kib(RUSAGE_SELF) + peak_kib(RUSAGE_CHILDREN));
  return failed;
}
