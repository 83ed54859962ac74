// Cuts its plugin's file short, so that the unwind tables are gone but the code is not, and runs on
// in that code. A profiler that reads the tables must not take SIGBUS there.
// expect: exit=0
#include "plugin.h"

#ifdef PLUGIN
// It calls nothing, as its data is lost too.
void spin_in_plugin(long steps) { spin(steps); }
#else

#include <link.h>

int main(void) {
  char from[PATH_MAX + 16], path[64];
  snprintf(from, sizeof from, "%s.so", self_path());
  const int original = open(from, O_RDONLY);
  const int copy = memfd_create("plugin", 0);
  char bytes[4096];
  for (ssize_t size; (size = read(original, bytes, sizeof bytes)) > 0;)
    CHECK_SYS(write(copy, bytes, (size_t)size) == size);
  snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
  void (*spin_there)(long) = find_symbol(open_library(path), "spin_in_plugin");
  struct dl_find_object object;
  CHECK(_dl_find_object(spin_there, &object) == 0, "the loader does not know the plugin");
  const off_t tables =
      ((char *)object.dlfo_eh_frame - (char *)object.dlfo_map_start) & -getpagesize();
  if (tables <= (char *)spin_there - (char *)object.dlfo_map_start)
    skip_host("the tables share a page with the code");
  CHECK_SYS(ftruncate(copy, tables) == 0);
  FOR_CPU_MS(200) { spin_there(1000000); }
  say("survived");
  _exit(0); // The plugin's destructors are gone.
}
#endif
