// Loads 1,500 builds of a plugin in turn, at one address. A profiler must name them all.
// tests/live/limits.sh also counts the system calls that its samples make.
// expect: exit=0 hot=hot_plugin:1000-4000
// build: -Wl,--build-id
#include "builds.h"

#ifdef PLUGIN

HOT void hot_plugin(long us) { burn_us(us); }

#else

int main(int argc, char **argv) {
  const long builds = argc > 1 ? strtol(argv[1], NULL, 10) : 1500;
  for (int i = 0; i < builds; i++) {
    write_build("./rebuilt.so", i);
    void *plugin = open_library("./rebuilt.so");
    ((void (*)(long))find_symbol(plugin, "hot_plugin"))(1000);
    CHECK_SYS(dlclose(plugin) == 0 && unlink("./rebuilt.so") == 0);
  }
  say("done");
  return 0;
}

#endif
