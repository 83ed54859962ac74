/* The units of time that pprof and speedscope both name. */
#ifndef CPUPROF_FORMAT_TIME_UNIT_H
#define CPUPROF_FORMAT_TIME_UNIT_H

#include <stdint.h>
#include <string.h>

/* Nanoseconds in one `unit`, or 0 if it is none of them. */
static inline int64_t time_unit_ns(const char *unit) {
  static const char *const names[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
  int64_t size_ns = 1;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++, size_ns *= 1000)
    if (strcmp(unit, names[i]) == 0)
      return size_ns;
  return 0;
}

#endif
