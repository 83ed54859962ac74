/* The stack memory that a walk may read: a live stack, or a copy of one. */
#ifndef CPUPROF_SIGNAL_STACK_H
#define CPUPROF_SIGNAL_STACK_H

#include "signal/machine.h"

#include <stdbool.h>
#include <stddef.h>

/* The addresses [low, high) can be loaded, at address + shift. */
struct stack_range {
  uintptr_t low, high, shift;
};

struct stack_view {
  struct stack_range own; /* the thread's own stack */
  bool live;              /* anything else can be loaded after a probe */
  uintptr_t probed_page;
};

/* What is known of a thread's own stack: it lies within [floor, top), and [low, top) has been seen
 * readable. Zero means that nothing is known. */
struct stack_bounds {
  uintptr_t floor, low, top;
};

static inline bool stack_range_holds(const struct stack_range *range, uintptr_t address) {
  return address >= range->low && address < range->high && range->high - address >= 8;
}

/* Loads an aligned word. False if it cannot be read. */
bool stack_load(struct stack_view *view, uintptr_t address, uintptr_t *word);

/* The same for an address that is only a guess: on a live stack it is always probed, because a
 * host may protect pages inside its own stack. */
bool stack_load_guess(struct stack_view *view, uintptr_t address, uintptr_t *word);

/* A view of the calling thread's stack, interrupted at `sp`. Widens `bounds` to reach it. */
struct stack_view stack_view_live(struct stack_bounds *bounds, uintptr_t sp);

#endif
