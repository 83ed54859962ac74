// For hosts that load a plugin, or the profiler itself.
#ifndef PLUGIN_H
#define PLUGIN_H

#include "host.h"

#include <dlfcn.h>

static inline void *open_library(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  CHECK(library != NULL, "dlopen: %s", dlerror());
  return library;
}

static inline void *open_plugin(const char *suffix) {
  char path[PATH_MAX + 16];
  snprintf(path, sizeof path, "%s%s", self_path(), suffix);
  return open_library(path);
}

static inline void *find_symbol(void *library, const char *name) {
  void *symbol = dlsym(library, name);
  CHECK(symbol != NULL, "dlsym: %s", dlerror());
  return symbol;
}

#endif
