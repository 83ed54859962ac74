/* Wraps the calls by which a process or its image ends without running destructors. */
#include "base/export.h"
#include "entry/http/server.h"
#include "entry/variables/lineage.h"
#include "process/lifecycle.h"
#include "process/masks.h"
#include "process/next.h"
#include "process/profiler.h"
#include "source/tree/foreign.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* libc's parameter names are reserved. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

EXPORT void _exit(int status) {
  lifecycle_run(ON_EXIT);
  NEXT(_exit)(status);
  __builtin_unreachable();
}

EXPORT void _Exit(int status) { _exit(status); }

/* Saves first, as for exec: the parent ends in libc's own _exit. The child is reset by the fork. */
EXPORT int daemon(int keep_folder, int keep_descriptors) {
  const int pid = getpid();
  lifecycle_run(ON_EXEC);
  const int result = NEXT(daemon)(keep_folder, keep_descriptors);
  if (getpid() == pid)
    lifecycle_run(ON_EXEC_FAILED);
  else
    http_server_note_new_session();
  return result;
}

/* A caller of setsid may be a daemon whose parent is about to end and free the HTTP address. */
EXPORT pid_t setsid(void) {
  const pid_t result = NEXT(setsid)();
  if (result > 0)
    http_server_note_new_session();
  return result;
}

struct exec {
  enum { BY_PATH, BY_SEARCH, BY_DESCRIPTOR, BY_FOLDER } way;
  int fd, flags;
  const char *path;
  char *const *arguments;
};

static int exec_next(const struct exec *exec, char *const *environment) {
  switch (exec->way) {
  case BY_PATH:
    return NEXT(execve)(exec->path, exec->arguments, environment);
  case BY_SEARCH:
    return NEXT(execvpe)(exec->path, exec->arguments, environment);
  case BY_DESCRIPTOR:
    return NEXT(fexecve)(exec->fd, exec->arguments, environment);
  default:
    if (next_if_resolved(NEXT_execveat) == NULL) /* glibc has it from 2.34 on */
      return (int)syscall(SYS_execveat, exec->fd, exec->path, exec->arguments, environment,
                          exec->flags);
    return NEXT(execveat)(exec->fd, exec->path, exec->arguments, environment, exec->flags);
  }
}

/* This may be a vfork child, so the longer environment goes on the stack. */
static int exec_with_origins(const struct exec *exec, char *const *environment) {
  enum { MOST_ENTRIES = 512 };
  char *origins[LINEAGE_MAX_ORIGINS];
  const size_t missing = lineage_missing_origins(environment, origins);
  size_t count = 0;
  while (missing > 0 && environment[count] != NULL)
    count++;
  if (missing == 0 || count > MOST_ENTRIES)
    return exec_next(exec, environment);
  char **longer = alloca((count + missing + 1) * sizeof *longer);
  memcpy(longer, environment, count * sizeof *longer);
  memcpy(longer + count, origins, missing * sizeof *longer);
  longer[count + missing] = NULL;
  return exec_next(exec, longer);
}

static int exec_saved(struct exec exec, char *const *environment) {
  foreign_note_exec(exec.way >= BY_DESCRIPTOR ? exec.fd : AT_FDCWD, exec.path,
                    exec.way == BY_SEARCH, environment);
  if (!profiler_owns_process())
    return exec_with_origins(&exec, environment);
  lifecycle_run(ON_EXEC);
  const unsigned revealed = masks_reveal_for_exec();
  const int result = exec_with_origins(&exec, environment);
  const int saved_errno = errno;
  masks_conceal_again(revealed);
  lifecycle_run(ON_EXEC_FAILED);
  errno = saved_errno;
  return result;
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) {
  return exec_saved((struct exec){BY_PATH, 0, 0, path, arguments}, environment);
}

EXPORT int execv(const char *path, char *const arguments[]) {
  return exec_saved((struct exec){BY_PATH, 0, 0, path, arguments}, environ);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[]) {
  return exec_saved((struct exec){BY_SEARCH, 0, 0, file, arguments}, environment);
}

EXPORT int execvp(const char *file, char *const arguments[]) {
  return exec_saved((struct exec){BY_SEARCH, 0, 0, file, arguments}, environ);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[]) {
  return exec_saved((struct exec){BY_DESCRIPTOR, fd, 0, NULL, arguments}, environment);
}

EXPORT int execveat(int fd, const char *path, char *const arguments[], char *const environment[],
                    int flags) {
  return exec_saved((struct exec){BY_FOLDER, fd, flags, path, arguments}, environment);
}

static int exec_listed(struct exec exec, const char *first, va_list rest, bool has_environment) {
  va_list counting;
  size_t count = 1;
  va_copy(counting, rest);
  for (const char *argument = first; argument != NULL; argument = va_arg(counting, const char *))
    count++;
  va_end(counting);
  char **arguments = alloca(count * sizeof *arguments);
  arguments[0] = (char *)first;
  for (size_t i = 1; i < count; i++)
    arguments[i] = va_arg(rest, char *);
  exec.arguments = arguments;
  return exec_saved(exec, has_environment ? va_arg(rest, char *const *) : environ);
}

#define WRAP_LISTED_EXEC(name, way, has_environment)                                               \
  EXPORT int name(const char *path, const char *first, ...) {                                      \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    const int result =                                                                             \
        exec_listed((struct exec){way, 0, 0, path, NULL}, first, rest, has_environment);           \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }

WRAP_LISTED_EXEC(execl, BY_PATH, false)
WRAP_LISTED_EXEC(execle, BY_PATH, true)
WRAP_LISTED_EXEC(execlp, BY_SEARCH, false)

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
