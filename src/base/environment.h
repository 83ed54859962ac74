#ifndef CPUPROF_BASE_ENVIRONMENT_H
#define CPUPROF_BASE_ENVIRONMENT_H

#include <stdlib.h>

/* A variable's value. NULL if it is unset or empty, and always in a set-uid program.
 *
 * Some hosts, such as bash, replace getenv with one that does not work yet when libraries are
 * loaded. secure_getenv is always libc's. */
static inline const char *environment_text(const char *name) {
  const char *value = secure_getenv(name);
  return value != NULL && value[0] != '\0' ? value : NULL;
}

#endif
