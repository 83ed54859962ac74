// Unloads a plugin and loads another, with a different frame size, at the same address.
// A profiler must not give the second the rules or the names of the first.
// expect: exit=0 hot=hot_first:200 hot=hot_second:400 hot=hot_plugin_replaced:600
#include "plugin.h"

#ifdef PLUGIN

#if PLUGIN == 1
#define hot_plugin hot_first
#else
#define hot_plugin hot_second
#endif

HOT void hot_plugin(void) {
  volatile char frame[PLUGIN * 1000];
  frame[0] = 1;
  burn_ms(PLUGIN * 20);
  CHECK(frame[0] == 1, "the frame was overwritten");
}

#else

// Returns the address that the plugin had.
HOT void *hot_plugin_replaced(const char *suffix, const char *name) {
  Dl_info info;
  void *plugin = open_plugin(suffix);
  void *function = find_symbol(plugin, name);
  ((void (*)(void))function)();
  CHECK(dladdr(function, &info) != 0 && dlclose(plugin) == 0, "%s", dlerror());
  return info.dli_fbase;
}

int main(void) {
  int reused = 0;
  for (int i = 0; i < 10; i++) {
    void *first = hot_plugin_replaced(".so", "hot_first");
    reused += hot_plugin_replaced(".2.so", "hot_second") == first;
  }
  CHECK(reused > 0, "the address was never reused");
  say("plugins replaced");
  return 0;
}

#endif
