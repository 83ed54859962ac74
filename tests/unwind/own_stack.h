/* What a walk needs, for programs that walk their own stack outside a handler. */
#ifndef CPUPROF_TESTS_UNWIND_OWN_STACK_H
#define CPUPROF_TESTS_UNWIND_OWN_STACK_H

#include "signal/walk.h"
#include "unwind/modules.h"

#include <pthread.h>

/* Nothing is known if the thread's attributes cannot be had. */
static inline struct stack_bounds own_stack_bounds(void) {
  pthread_attr_t attributes;
  void *low = NULL;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
  }
  const uintptr_t top = (uintptr_t)low + size;
  return (struct stack_bounds){.floor = (uintptr_t)low, .low = top, .top = top};
}

/* The registers at this point of the calling function, which must go on to make a call. */
static inline __attribute__((always_inline)) struct registers own_registers(void) {
  struct registers now = {0, 0, 0, 0};
#if defined(__x86_64__)
  __asm__ volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
                   : "=a"(now.pc), "=c"(now.sp), "=d"(now.fp)::"memory");
#else
  __asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ."
                   : "=r"(now.pc), "=r"(now.sp), "=r"(now.fp)::"x30", "memory");
#endif
  return now;
}

#endif
