/* symbolize IN OUT [DEBUG_DIRS]: adds what this machine knows to a saved profile. */
#include <cpuprof.h>
#include <stdio.h>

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
  return failed;
}
