/* One step of a walk: from a rule, registers and stack memory to the caller's registers. */
#ifndef CPUPROF_SIGNAL_STEP_H
#define CPUPROF_SIGNAL_STEP_H

#include "signal/rule.h"
#include "signal/stack.h"

enum step_result {
  STEP_FAILED,
  STEP_RETURNED,    /* pc is a return address */
  STEP_INTERRUPTED, /* pc is exact: the step crossed a signal frame */
  STEP_OUTERMOST,
};

/* `interrupted` says that registers->pc is exact rather than a return address. The rule is not
 * RULE_COMPLEX. */
enum step_result step_apply(struct rule rule, bool interrupted, struct registers *registers,
                            struct stack_view *view);

/* Makes these the caller's registers, unless `pc` ends the stack or cannot be an address of code.
 */
enum step_result step_return_to(struct registers *registers, uintptr_t pc, uintptr_t sp,
                                uintptr_t fp);

#endif
