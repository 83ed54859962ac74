/* A function that has no name goes by its module and its place there, as in libfoo.so+0x1a2b0. */
#ifndef CPUPROF_PROFILE_PLACEHOLDER_H
#define CPUPROF_PROFILE_PLACEHOLDER_H

#include <stdbool.h>
#include <string.h>

static inline bool placeholder_is_offset(const char *name) {
  const char *plus = strrchr(name, '+');
  const size_t digits =
      plus != NULL && strncmp(plus, "+0x", 3) == 0 ? strspn(plus + 3, "0123456789abcdef") : 0;
  return digits != 0 && plus[3 + digits] == '\0';
}

#endif
