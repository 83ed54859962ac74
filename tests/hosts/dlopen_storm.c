// Three threads load, call and unload a plugin that has thread-local data, over and over.
// A profiler must not take loader locks in its signal handler or read unmapped unwind tables.
// expect: exit=0 hot=hot_dlopen_storm:750
#include "host.h"

#ifdef PLUGIN

static __thread volatile int scratch[64];

int plugin_double(int value) {
  scratch[value % 64] = value;
  spin(5000);
  return 2 * scratch[value % 64];
}

#else

#include <dlfcn.h>

static char plugin_path[PATH_MAX + 8];

HOT void *hot_dlopen_storm(void *unused) {
  FOR_CPU_MS(250) {
    for (int i = 0; i < 50; i++) {
      void *plugin = dlopen(plugin_path, RTLD_NOW | RTLD_LOCAL);
      CHECK(plugin != NULL, "dlopen: %s", dlerror());
      int (*twice)(int) = (int (*)(int))dlsym(plugin, "plugin_double");
      CHECK(twice != NULL && twice(i) == 2 * i, "the plugin gave a wrong answer");
      CHECK(dlclose(plugin) == 0, "dlclose: %s", dlerror());
    }
  }
  return unused;
}

int main(void) {
  snprintf(plugin_path, sizeof plugin_path, "%s.so", self_path());
  run_threads(3, hot_dlopen_storm);
  CHECK(dlopen(plugin_path, RTLD_NOW | RTLD_NOLOAD) == NULL, "the plugin is still loaded");
  say("plugin unloaded");
  return 0;
}

#endif
