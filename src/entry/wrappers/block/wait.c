#include "entry/wrappers/block/wait.h"

#include "base/export.h"

#include <dlfcn.h>

#define HIDDEN_NAME(name) #name,

static const char *const names[] = {HIDDEN_CALLS(HIDDEN_NAME)};

_Atomic(void *) hidden_addresses[HIDDEN_COUNT];

static void store(size_t call, void *address) {
  atomic_store_explicit(&hidden_addresses[call], address, memory_order_relaxed);
}

static void *find_next(const char *name) {
  void *address = dlsym(RTLD_NEXT, name);
  /* If libc comes before us, no call reaches a wrapper either. */
  return address != NULL ? address : dlsym(RTLD_DEFAULT, name);
}

/* On x86-64 the calls on a condition have two versions, with different layouts. dlvsym would pass
 * over a sanitizer's wrapper, which has no version; before glibc 2.36, dlsym gives the old one. */
static void *find_current(size_t call) {
  void *address = find_next(names[call]);
#if defined(__x86_64__)
  if (call == HIDDEN_pthread_cond_wait || call == HIDDEN_pthread_cond_timedwait) {
    void *old = dlvsym(RTLD_NEXT, names[call], "GLIBC_2.2.5");
    void *current = dlvsym(RTLD_NEXT, names[call], "GLIBC_2.3.2");
    /* Without us, an unversioned wrapper would get every call, so both our versions call it. */
    if (address != old && address != current)
      old = current = address;
    store(call == HIDDEN_pthread_cond_wait ? HIDDEN_old_cond_wait : HIDDEN_old_cond_timedwait, old);
    address = current != NULL ? current : address;
  }
#endif
  return address;
}

/* Before glibc 2.34 the first dlsym calls calloc, and an allocator such as jemalloc then calls
 * these wrappers again. libc's other names for the functions serve until the look-up is done. */
static void store_stopgaps(void) {
#if !__GLIBC_PREREQ(2, 34)
  extern __typeof__(pthread_mutex_lock) __pthread_mutex_lock, __pthread_mutex_trylock,
      __pthread_mutex_unlock;
  store(HIDDEN_pthread_mutex_lock, (void *)__pthread_mutex_lock);
  store(HIDDEN_pthread_mutex_trylock, (void *)__pthread_mutex_trylock);
  store(HIDDEN_pthread_mutex_unlock, (void *)__pthread_mutex_unlock);
#endif
}

void *hidden_resolve(enum hidden_call call) {
  const int saved_errno = errno;
  if (HIDDEN_IF_FOUND(pthread_mutex_unlock) == NULL)
    store_stopgaps();
  for (size_t each = 0; each < sizeof names / sizeof *names; each++)
    store(each, find_current(each));
  errno = saved_errno;
  return atomic_load_explicit(&hidden_addresses[call], memory_order_relaxed);
}

__attribute__((constructor)) static void resolve_at_load(void) {
  hidden_find(HIDDEN_thrd_join);
  dlerror(); /* the host must not find our failed look-ups there */
}

static bool are_reached(void) {
  return dlsym(RTLD_DEFAULT, "pthread_mutex_lock") != hidden_find(HIDDEN_pthread_mutex_lock);
}

struct block_hooks wait_hooks = {.are_reached = are_reached};
EXPORT extern struct block_hooks cpuprof_block_hooks __attribute__((alias("wait_hooks")));

struct holder_hooks holder_hooks;
EXPORT extern struct holder_hooks cpuprof_holder_hooks __attribute__((alias("holder_hooks")));
