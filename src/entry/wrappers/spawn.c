/* Wraps posix_spawn, whose exec is inside libc, to learn of children that will not load us. */
#include "base/export.h"
#include "process/next.h"
#include "source/tree/foreign.h"

#define WRAP_SPAWN(name)                                                                           \
  EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,         \
                  const posix_spawnattr_t *attributes, char *const arguments[],                    \
                  char *const environment[]) {                                                     \
    pid_t child = 0;                                                                               \
    pid_t *place = pid ?: &child;                                                                  \
    const int error = NEXT(name)(place, path, actions, attributes, arguments, environment);        \
    if (error == 0)                                                                                \
      foreign_note_child(*place, environment);                                                     \
    return error;                                                                                  \
  }

/* libc's parameter names are reserved, and its prototypes are fixed. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
