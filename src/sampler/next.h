/* The definitions that our wrappers hide: libc's, or those of the next library that wraps them. */
#ifndef CPUPROF_SAMPLER_NEXT_H
#define CPUPROF_SAMPLER_NEXT_H

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define NEXT_FUNCTIONS(X) X(pthread_create) X(sigaction) X(dlclose)

enum next_function {
#define NEXT_ENUMERATOR(name) NEXT_##name,
  NEXT_FUNCTIONS(NEXT_ENUMERATOR) NEXT_COUNT
};

/* Resolves them all, which takes the loader's lock. Done at load, so that a wrapper never has to
 * in a signal handler or after a fork; one that is called even earlier resolves its own. */
void next_resolve_all(void);

void *next_find(enum next_function function);

#define NEXT(name) ((__typeof__(&(name)))next_find(NEXT_##name))

#endif
