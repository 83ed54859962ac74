/* How to get from a frame to its caller's, at one instruction. */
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
  RULE_END,     /* the outermost frame */
  RULE_COMPLEX, /* its row of CFI has an expression or needs another register: see cfi_step */
  RULE_SP,      /* cfa = sp + cfa_offset */
  RULE_FP,      /* cfa = fp + cfa_offset */
  RULE_SIGNAL,  /* the registers are in the ucontext above sp */
};

struct rule {
  int32_t cfa_offset;
  uint16_t ra_slot, fp_slot;
  uint8_t kind;
  uint8_t
      is_read; /* it has just been made from the code, and is yet to be checked: see epilogue.h */
};

#endif
