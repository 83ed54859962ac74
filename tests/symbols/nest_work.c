/* A unit of its own, which gives the linker and dwz something to merge. */
#include "nest.h"

volatile unsigned long progress;

INLINED void nest_churn(void) {
  /* One line, so that it does not matter which instruction is interrupted. */
  /* clang-format off */
  while (++progress % 0x40000 != 0) {} /* at nest_churn */
  /* clang-format on */
}

CALLED void nest_spin(void) {
  nest_churn(); /* at nest_spin */
  progress++;
}

CALLED void nest_work(void) {
  nest_middle(); /* at nest_work */
  progress++;
}
