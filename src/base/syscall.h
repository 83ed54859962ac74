/* System calls made without libc. They pass through no wrapper, neither the host's nor ours, leave
 * errno alone, and work in a signal handler and in a thread that has no thread-local data. */
#ifndef CPUPROF_BASE_SYSCALL_H
#define CPUPROF_BASE_SYSCALL_H

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Returns the result or a negative errno value. */
static inline long machine_syscall6(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d;
  register long x4 __asm__("x4") = e;
  register long x5 __asm__("x5") = f;
  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
#else
#error "cpuprof runs on x86-64 and aarch64"
#endif
}

static inline long machine_syscall(long number, long a, long b, long c, long d) {
  return machine_syscall6(number, a, b, c, d, 0, 0);
}

static inline int machine_tid(void) { return (int)machine_syscall(SYS_gettid, 0, 0, 0, 0); }
static inline int machine_pid(void) { return (int)machine_syscall(SYS_getpid, 0, 0, 0, 0); }

/* This includes glibc's signal 32, because an asynchronous cancellation would leave a lock held. It
 * leaves out glibc's signal 33, or another thread's setuid would wait for us. */
#define MACHINE_ALL_SIGNALS (~(UINT64_C(1) << 32))

/* A host thread blocks its signals before it takes any lock that the collector needs. Otherwise a
 * handler that ends the process could wait for the collector, which waits for the lock. */
static inline uint64_t signals_block_all(void) {
  const uint64_t all = MACHINE_ALL_SIGNALS;
  uint64_t before = 0;
  machine_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, (long)&before, sizeof before);
  return before;
}

static inline void signals_restore(uint64_t mask) {
  machine_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask);
}

#endif
