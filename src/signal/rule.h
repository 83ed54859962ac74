/* How to get from a frame to its caller's, for one range of instructions. */
#ifndef CPUPROF_SIGNAL_RULE_H
#define CPUPROF_SIGNAL_RULE_H

#include <stdint.h>

/* Given the canonical frame address (CFA), the caller's registers are
 *
 *   sp' = cfa
 *   pc' = ra_slot ? [cfa - 8 * ra_slot] : lr
 *   fp' = fp_slot ? [cfa - 8 * fp_slot] : fp */
enum rule_kind {
  RULE_GUESS,   /* no CFI: try the frame pointer */
  RULE_SP,      /* cfa = sp + cfa_offset */
  RULE_FP,      /* cfa = fp + cfa_offset */
  RULE_PLT,     /* cfa = sp + 8, and 8 more once pc % 16 >= cfa_offset */
  RULE_SIGNAL,  /* the registers are in the ucontext above sp */
  RULE_END,     /* the outermost frame */
  RULE_COMPLEX, /* only libunwind can step, so only on a copy of the stack */
  RULE_MISSING, /* not compiled yet; never stored */
};

struct rule {
  int32_t cfa_offset;
  uint16_t ra_slot, fp_slot;
  uint8_t kind;
  uint16_t start; /* of the range, within its chunk */
};

/* Code is compiled in aligned chunks of this many bytes. */
enum { RULE_CHUNK_SHIFT = 11, RULE_CHUNK_SIZE = 1 << RULE_CHUNK_SHIFT };

/* Sorted by start; the first starts at 0. Never changed or freed once published. */
struct rule_chunk {
  uint32_t count;
  struct rule rules[];
};

#endif
