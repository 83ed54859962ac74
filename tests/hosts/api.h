// For hosts that call the profiler, which they load with dlopen.
#ifndef API_H
#define API_H

#include "plugin.h"

#include <cpuprof.h>

#define CHECK_API(call) CHECK((call) == 0, "%s: %s", #call, api.last_error())

static struct {
  __typeof__(cpuprof_start) *start;
  __typeof__(cpuprof_stop) *stop;
  __typeof__(cpuprof_stop_to_file) *stop_to_file;
  __typeof__(cpuprof_last_error) *last_error;
  int freq;
} api;

// Fills `api`, and returns the library's handle.
static inline void *open_api(void) {
  const char *freq = getenv("CPUPROFILE_FREQUENCY");
  void *library = open_library(getenv("HOST_LIBRARY"));
  api.start = find_symbol(library, "cpuprof_start");
  api.stop = find_symbol(library, "cpuprof_stop");
  api.stop_to_file = find_symbol(library, "cpuprof_stop_to_file");
  api.last_error = find_symbol(library, "cpuprof_last_error");
  api.freq = freq != NULL ? (int)strtol(freq, NULL, 10) : 1000;
  return library;
}

// Starts and stops once, beside threads that do the same.
static inline void toggle_profile(void) {
  int result = api.start(api.freq, 0);
  CHECK(result == 0 || result == -EBUSY, "start: %s", api.last_error());
  burn_us(300);
  result = api.stop(NULL);
  CHECK(result == 0 || result == -ESRCH, "stop: %s", api.last_error());
}

#endif
