#ifndef CPUPROF_BASE_STARTS_WITH_H
#define CPUPROF_BASE_STARTS_WITH_H

#include <stdbool.h>

/* It needs no libc, so a handler may use it. */
static inline bool starts_with(const char *text, const char *start) {
  for (; *start != '\0' && *text == *start; text++)
    start++;
  return *start == '\0';
}

#endif
