/* Loads a profile and does nothing else, so that a script can time the reader. */
#include "format/load.h"

#include <stdio.h>

int main(int argc, char **argv) {
  struct profile *profile;
  struct error error = {"usage: load FILE"};
  if (argc != 2 || load_file(argv[1], &profile, &error) < 0) {
    (void)fprintf(stderr, "%s\n", error.text);
    return 1;
  }
  printf("%zu stacks\n", profile->samples.count);
  profile_free(profile);
  return 0;
}
