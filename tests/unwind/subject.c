/* Frames of many shapes for stepper.c to step through. single_step.sh builds this as a library, in
 * several ways. Calls of its exported functions go through the PLT. */
#include <alloca.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

#define SHAPE __attribute__((noinline))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile int one = 1;
static void (*resume_stepping)(void);

SHAPE int leaf(int n) { return 3 * n + one; }

SHAPE static int red_zone_leaf(int n) {
  volatile int locals[8];
  locals[n & 7] = n;
  return locals[n & 7];
}

/* Uses rbp as an ordinary register, where frame pointers are left out. */
SHAPE static int many_registers(int n) {
  const int a = leaf(n);
  const int b = leaf(a);
  const int c = leaf(b);
  const int d = leaf(c);
  const int e = leaf(d);
  return leaf(e) * a + b * c + d * e + n;
}

SHAPE static int big_frame(int n) {
  char bytes[9000];
  ESCAPE(bytes);
  return leaf(n) + one;
}

SHAPE static int huge_frame(int n) {
  char bytes[600000];
  ESCAPE(bytes);
  return leaf(n) + one;
}

SHAPE static int with_alloca(int n) {
  ESCAPE(alloca(100 * n));
  return many_registers(n) + one;
}

SHAPE static int with_vla(int n) {
  int sum = 0;
  for (int i = 1; i <= n; i++) {
    char bytes[48 * i];
    ESCAPE(bytes);
    sum += with_alloca(n + 1 - i);
  }
  return sum;
}

SHAPE static int over_aligned(int n) {
  _Alignas(128) char bytes[128];
  ESCAPE(bytes);
  return red_zone_leaf(n) + one;
}

/* gcc finds this frame through a second register, and describes it with expressions. */
SHAPE static int over_aligned_with_vla(int n) {
  _Alignas(64) char aligned[64];
  char bytes[32 * n];
  ESCAPE(aligned);
  ESCAPE(bytes);
  return many_registers(n) + with_alloca(n);
}

SHAPE int tail_callee(int n) { return leaf(n + 1); }
SHAPE static int tail_caller(int n) { return n > 1 ? tail_callee(n) : red_zone_leaf(n); }

SHAPE static int early_return(int n) { return n == 0 ? 0 : leaf(early_return(n - 1)) * n; }

SHAPE static int with_varargs(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int sum = (int)va_arg(arguments, double);
  for (int i = 0; i < count; i++)
    sum += leaf(va_arg(arguments, int));
  va_end(arguments);
  return sum;
}

static int compare(const void *a, const void *b) { return leaf(*(const int *)a - *(const int *)b); }

SHAPE static int through_libc(int n) {
  int numbers[] = {5, n, 3};
  qsort(numbers, 3, sizeof numbers[0], compare);
  return numbers[0];
}

SHAPE static int through_vdso(void) {
  struct timespec now;
  return clock_gettime(CLOCK_MONOTONIC, &now) + (time(NULL) == 0);
}

/* The kernel clears the trap flag for a handler. */
static void on_signal(int number) {
  resume_stepping();
  if (number == SIGUSR1)
    raise(SIGUSR2);
  with_alloca(one);
}

SHAPE static int nested_signals(int outer_flags, int inner_flags) {
  const struct sigaction outer = {.sa_handler = on_signal, .sa_flags = outer_flags};
  const struct sigaction inner = {.sa_handler = on_signal, .sa_flags = inner_flags};
  return sigaction(SIGUSR1, &outer, NULL) + sigaction(SIGUSR2, &inner, NULL) + raise(SIGUSR1);
}

int subject_run(void (*resume)(void)) {
  const int n = one;
  resume_stepping = resume;
  int sum = leaf(n) + red_zone_leaf(n) + many_registers(n) + big_frame(n) + huge_frame(n);
  sum += with_vla(3 * n) + over_aligned(n) + over_aligned_with_vla(n);
  sum += tail_caller(n) + tail_caller(2 * n) + early_return(3 * n);
  sum += with_varargs(8 * n, 1.5, 1, 2, 3, 4, 5, 6, 7, 8) + through_libc(n) + through_vdso();
  return sum + nested_signals(0, 0) + nested_signals(SA_ONSTACK, SA_ONSTACK) +
         nested_signals(0, SA_ONSTACK);
}
