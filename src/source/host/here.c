#include "source/host/here.h"

#include "base/memory.h"
#include "signal/python.h"
#include "signal/record.h"
#include "source/host/threads.h"

#include <sys/param.h>

/* For threads that have not attached. It is kept from one use to the next, as it is large. Taking
 * it is an exchange (acquire) that pairs with the exchange that put it back (release). */
static _Atomic(struct walker *) spare_walker;

/* A signal handler may allocate one, and a large block takes no lock. */
enum { WALKER_BYTES = MAX(sizeof(struct walker), MEMORY_SMALL_MAX_BYTES + 1) };

static struct walker *borrow_walker(void) {
  struct walker *walker = atomic_exchange_explicit(&spare_walker, NULL, memory_order_acquire);
  if (walker == NULL)
    return memory_alloc(WALKER_BYTES);
  walker->reusable = 0;
  return walker;
}

/* Notes the registers that a callee must keep, at a point where the function's frame is as its CFI
 * describes. They go by their DWARF numbers. */
static inline __attribute__((always_inline)) struct registers
registers_here(struct all_registers *all) {
#if defined(__x86_64__)
  all->known = 0xf0c8;
  __asm__ volatile("mov %%rbx, 24(%1); mov %%rbp, 48(%1); mov %%rsp, 56(%1); mov %%r12, 96(%1);"
                   "mov %%r13, 104(%1); mov %%r14, 112(%1); mov %%r15, 120(%1); lea 0(%%rip), %0"
                   : "=a"(all->values[MACHINE_PC])
                   : "c"(all->values)
                   : "memory");
#else
  all->known = 0xfff80000;
  __asm__ volatile("stp x19, x20, [%0, 152]; stp x21, x22, [%0, 168]; stp x23, x24, [%0, 184];"
                   "stp x25, x26, [%0, 200]; stp x27, x28, [%0, 216]; stp x29, x30, [%0, 232];"
                   "mov x9, sp; adr x10, .; stp x9, x10, [%0, 248]"
                   :
                   : "r"(all->values)
                   : "x9", "x10", "x30", "memory");
#endif
  return (struct registers){all->values[MACHINE_PC], all->values[MACHINE_SP],
                            all->values[MACHINE_FP], MACHINE_HAS_LR ? all->values[MACHINE_LR] : 0};
}

static void start_at(struct here *here, const struct walker *walker, enum walk_result result,
                     const void *caller) {
  const uintptr_t call = machine_strip_signature((uintptr_t)caller) - 1;
  here->only_frame = (struct walk_frame){.frame = call};
  here->frames = &here->only_frame;
  here->depth = 1;
  here->is_truncated = true;
  for (uint32_t i = 0; walker != NULL && i < walker->depth; i++) {
    if (frame_address(walk_frames(walker)[i].frame) == call) {
      here->frames = walk_frames(walker) + i;
      here->depth = walker->depth - i;
      here->is_truncated = result != WALK_COMPLETE;
      return;
    }
  }
}

void here_begin(struct here *here, const void *caller) {
  struct stack_bounds unknown = {0, 0, 0};
  struct all_registers all = {0};
  struct thread *thread = thread_of_caller();
  here->mask = signals_block_all();
  here->borrowed = thread == NULL ? borrow_walker() : NULL;
  struct walker *walker = thread != NULL ? &thread->slot.walker : here->borrowed;
  enum walk_result result = WALK_TRUNCATED;
  if (walker != NULL) {
    const struct registers registers = registers_here(&all);
    struct stack_view view =
        stack_view_live(thread != NULL ? &thread->slot.stack : &unknown, registers.sp);
    walker->context = NULL;
    walker->start = &all;
    result = walk_stack(walker, &registers, &view);
    walker->start = NULL;
    record_note_modules();
  }
  here->walker = walker;
  here->python = NULL;
  start_at(here, walker, result, caller);
}

void here_add_python(struct here *here) {
  struct thread *thread = thread_of_caller();
  struct python_hint none = {0, 0};
  struct mixed_stack stack = {here->frames, (uint32_t)here->depth, here->is_truncated};
  here->python =
      python_add_frames(&stack, 0, thread != NULL ? &thread->slot.python : &none,
                        thread != NULL ? &thread->slot.stack : &(struct stack_bounds){0, 0, 0});
  here->frames = stack.frames;
  here->depth = stack.depth;
  here->is_truncated = stack.is_truncated;
}

bool here_is_signal_frame(const struct here *here, size_t index) {
  /* A step out of a signal takes no return address from a slot. */
  if (index + 1 >= here->depth || here->frames[index + 1].ra_word != 0)
    return false;
  struct code_lookup *lookup = &here->walker->lookup;
  const uintptr_t address = frame_address(here->frames[index].frame);
  const struct rule rule = code_map_rule(lookup, address);
  return rule.kind == RULE_SIGNAL || (rule.kind == RULE_COMPLEX && code_map_row(lookup, address) &&
                                      lookup->space->cfi.common.is_signal_frame);
}

void here_end(struct here *here) {
  python_release(here->python);
  if (here->borrowed != NULL)
    memory_free(atomic_exchange_explicit(&spare_walker, here->borrowed, memory_order_acq_rel));
  signals_restore(here->mask);
}
