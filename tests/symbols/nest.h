/* The inlined parts of the program that is rebuilt in every form. A comment "at NAME" marks the
 * line where the tests expect that function's frame. */
#ifndef CPUPROF_TESTS_SYMBOLS_NEST_H
#define CPUPROF_TESTS_SYMBOLS_NEST_H

#define INLINED static inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))

/* Counted after each call, so that none becomes a jump. */
extern volatile unsigned long progress;

void nest_work(void);
void nest_spin(void);

INLINED void nest_inner(void) {
  nest_spin(); /* at nest_inner */
  progress++;
}

INLINED void nest_middle(void) {
  nest_inner(); /* at nest_middle */
  progress++;
}

#endif
