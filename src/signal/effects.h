#ifndef CPUPROF_SIGNAL_EFFECTS_H
#define CPUPROF_SIGNAL_EFFECTS_H
/* What a run of x86-64 instructions does to sp and to the saved registers, in terms of the
 * registers and the memory that were there when it began.
 *
 * Only the instructions that build frames and take them down are followed: pushes, pops, moves, and
 * sums with constants. Any other leaves a register's old value in place here. That does no harm,
 * since a correct function restores by one of those whatever it must. Only sp is kept strictly. */

#include "signal/x86.h"

/* With R for the first value of the register `base`, and [x] for the first value of the word at x:
 *
 *   loads = 0:    R + offset
 *   loads = 1:   [R + inner] + offset
 *   loads = 2:  [[R + inner] + offset]
 *
 * A base from X86_REGISTERS on is a number that we cannot know, but can tell from others. */
struct value {
  int32_t offset, inner;
  uint8_t base, loads;
};

enum { EFFECTS_MOST_STORES = 16 };

struct effects {
  struct value registers[X86_REGISTERS];
  struct store {
    struct value address, value;
  } stores[EFFECTS_MOST_STORES];
  uint8_t store_count, unknown_count;
};

void effects_begin(struct effects *effects);

/* For any instruction. A call counts as nothing, and so does a return. */
void effects_apply(struct effects *effects, const struct x86_instruction *instruction);

/* Whether the word at this address has been replaced. */
bool effects_have_stored(const struct effects *effects, const struct value *address);

/* Whether two values differ at most in their offsets. */
static inline bool values_are_related(const struct value *a, const struct value *b) {
  return a->base == b->base && a->loads == b->loads && a->inner == b->inner;
}

#endif
