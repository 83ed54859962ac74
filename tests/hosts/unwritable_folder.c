// Gives up root while the output folder is unwritable, so root's file there cannot be replaced.
// A profiler must keep at least what came before, and leave no temporary file.
// expect: exit=0 hot=hot_unwritable_folder:300 complaints=1
#include "root.h"

#include <sys/stat.h>

HOT void hot_unwritable_folder(void) { burn_ms(300); }

int main(void) {
  CHECK_SYS(chmod("out", 0755) == 0);
  hot_unwritable_folder();
  skip_unless(geteuid() == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
  burn_ms(100);
  say("finished without privileges");
  return 0;
}
