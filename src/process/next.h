/* The definitions that our wrappers hide: libc's, or those of the next library that wraps them. */
#ifndef CPUPROF_PROCESS_NEXT_H
#define CPUPROF_PROCESS_NEXT_H

#include "compat/libc.h"

#include <dlfcn.h>
#include <grp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <threads.h>
#include <unistd.h>

/* What pthread_atfork, which is linked into its caller, turns into. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *module);

// clang-format off
#define NEXT_FUNCTIONS(X)                                                                          \
  X(pthread_create) X(thrd_create) X(dlclose) X(sigset) X(syscall)                                                \
  X(sigaction) X(signal) X(__sysv_signal) X(sigprocmask) X(pthread_sigmask) X(sigaltstack)         \
  X(_exit) X(daemon) X(execve) X(execvpe) X(fexecve) X(execveat)                                   \
  X(__register_atfork) X(setsid) X(posix_spawn) X(posix_spawnp)                                    \
  X(unshare) X(setns) X(setuid) X(setgid) X(seteuid) X(setegid) X(setreuid) X(setregid)            \
  X(setresuid) X(setresgid) X(setgroups) X(initgroups)
// clang-format on

enum next_function {
#define NEXT_ENUMERATOR(name) NEXT_##name,
  NEXT_FUNCTIONS(NEXT_ENUMERATOR) NEXT_COUNT
};

/* Resolves them all, which takes the loader's lock. Done at load, so that a wrapper never has to
 * in a signal handler or after a fork; one that is called even earlier resolves its own. */
void next_resolve_all(void);

void *next_find(enum next_function function);

/* Whether calls of the host reach our wrapper. It asks the loader. */
bool next_is_hidden_by_us(enum next_function function);

/* NULL until then, for a wrapper that must never enter the loader. */
void *next_if_resolved(enum next_function function);

#define NEXT(name) ((__typeof__(&(name)))next_find(NEXT_##name))

#endif
