/* Zeroed memory, straight from the kernel. */
#ifndef CPUPROF_SIGNAL_PAGES_H
#define CPUPROF_SIGNAL_PAGES_H

#include "base/syscall.h"

#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>

/* NULL if there is none. */
static inline void *pages_map(size_t size) {
  const long mapped = machine_syscall6(SYS_mmap, 0, (long)size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapped < 0 ? NULL : (void *)mapped;
}

static inline void pages_unmap(void *pages, size_t size) {
  machine_syscall(SYS_munmap, (long)pages, (long)size, 0, 0);
}

/* Maps them unless *shared has them already. Of threads that race, all get the same. */
static inline void *pages_map_once(_Atomic(void *) *shared, size_t size) {
  void *known = atomic_load_explicit(shared, memory_order_relaxed);
  void *mapped = known == NULL ? pages_map(size) : NULL;
  if (mapped == NULL)
    return known;
  if (atomic_compare_exchange_strong(shared, &known, mapped))
    return mapped;
  pages_unmap(mapped, size);
  return known;
}

#endif
