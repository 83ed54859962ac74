#include "source/host/here.h"

#include "base/clock.h"
#include "base/memory.h"
#include "process/collector.h"
#include "process/self.h"
#include "source/host/threads.h"
#include "unwind/unwinder.h"

#include <pthread.h>
#include <ucontext.h>

extern void *__libc_stack_end;

/* The collector may be waiting for a fork, which may be waiting for a lock that this thread holds.
 */
#define COLLECTOR_PATIENCE_NS NS_PER_S

struct deferred_walk {
  struct leftover leftover; /* first, so that a pointer to it is one to the whole */
  struct walker walker;
  ucontext_t context;
  struct stack_copy *copy;
  enum walk_result result;
};

/* Kept from one use to the next, as they are large. Taking one is an exchange (acquire) that pairs
 * with the exchange that put it back (release). */
static _Atomic(void *) spare_walker, spare_deferred;

static void *take_spare(_Atomic(void *) *spare, size_t size) {
  void *block = atomic_exchange_explicit(spare, NULL, memory_order_acquire);
  return block != NULL ? block : memory_alloc(size);
}

static void put_back(_Atomic(void *) *spare, void *block) {
  if (block != NULL)
    memory_free(atomic_exchange_explicit(spare, block, memory_order_acq_rel));
}

static void finish_on_collector(void *argument) {
  struct deferred_walk *deferred = argument;
  deferred->result = unwinder_finish(&deferred->walker, deferred->copy);
}

static void discard(struct leftover *leftover) {
  struct deferred_walk *deferred = (struct deferred_walk *)leftover;
  memory_free(deferred->copy);
  put_back(&spare_deferred, deferred);
}

/* For a thread that has not attached. glibc puts a thread's descriptor at the top of its stack. */
static struct stack_bounds guess_bounds(uintptr_t sp) {
  const uintptr_t most = (uintptr_t)16 << 20;
  const uintptr_t top = machine_tid() == machine_pid() ? ((uintptr_t)__libc_stack_end | 15) + 1
                                                       : (uintptr_t)pthread_self() & ~(uintptr_t)15;
  struct stack_bounds bounds = {.floor = top > most ? top - most : top, .low = top, .top = top};
  stack_view_live(&bounds, sp);
  return bounds;
}

/* NULL without memory, or if the collector has not answered in time. */
__attribute__((noinline)) static struct deferred_walk *
walk_deferred(const struct stack_bounds *bounds, int64_t patience_ns) {
  struct deferred_walk *volatile deferred = take_spare(&spare_deferred, sizeof *deferred);
  if (deferred == NULL)
    return NULL;
  getcontext(&deferred->context);
  deferred->context.uc_stack = (stack_t){.ss_size = 0};
  machine_syscall(SYS_sigaltstack, 0, (long)&deferred->context.uc_stack, 0, 0);
  const struct stack_bounds known =
      bounds->top != 0 ? *bounds : guess_bounds(machine_register(&deferred->context, MACHINE_SP));
  const struct stack_plan plan = stack_copy_plan(&known, &deferred->context);
  deferred->copy = memory_alloc(stack_plan_size(&plan));
  if (deferred->copy == NULL) {
    put_back(&spare_deferred, deferred);
    return NULL;
  }
  stack_copy_take(deferred->copy, stack_plan_size(&plan), &plan, &deferred->context);
  if (!collector_call_within(finish_on_collector, deferred, patience_ns)) {
    deferred->leftover.discard = discard;
    collector_abandon(&deferred->leftover);
    return NULL;
  }
  memory_free(deferred->copy);
  return deferred;
}

/* The instruction after the first, where the function's frame is as its CFI describes. */
static inline __attribute__((always_inline)) struct registers registers_here(void) {
  struct registers registers = {0, 0, 0, 0};
#if defined(__x86_64__)
  __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
                   : "=a"(registers.pc), "=c"(registers.sp), "=d"(registers.fp));
#else
  __asm__ volatile("mov %2, x29; mov %3, x30; mov %1, sp; adr %0, ."
                   : "=&r"(registers.pc), "=&r"(registers.sp), "=&r"(registers.fp),
                     "=&r"(registers.lr)
                   :
                   : "x30");
#endif
  return registers;
}

static void start_at(struct here *here, const struct walker *walker, enum walk_result result,
                     const void *caller) {
  const uintptr_t call = machine_strip_signature((uintptr_t)caller) - 1;
  here->only_frame.frame = call;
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

void here_begin_within(struct here *here, const void *caller, int64_t patience_ns) {
  struct stack_bounds unknown = {0, 0, 0};
  struct thread *thread = thread_of_caller();
  here->mask = signals_block_all();
  here->deferred = NULL;
  here->borrowed = thread == NULL ? take_spare(&spare_walker, sizeof(struct walker)) : NULL;
  struct walker *walker = thread != NULL ? &thread->slot.walker : here->borrowed;
  struct stack_bounds *bounds = thread != NULL ? &thread->slot.stack : &unknown;
  enum walk_result result = WALK_TRUNCATED;
  if (walker != NULL) {
    if (thread == NULL)
      walker->reusable = 0;
    const struct registers registers = registers_here();
    struct stack_view view = stack_view_live(bounds, registers.sp);
    result = walk_stack(walker, &registers, &view);
  }
  if (result == WALK_DEFERRED) {
    here->deferred = walk_deferred(bounds, patience_ns);
    walker = here->deferred != NULL ? &here->deferred->walker : NULL;
    result = here->deferred != NULL ? here->deferred->result : WALK_TRUNCATED;
  }
  start_at(here, walker, result, caller);
}

void here_begin(struct here *here, const void *caller) {
  here_begin_within(here, caller, COLLECTOR_PATIENCE_NS);
}

void here_end(struct here *here) {
  put_back(&spare_deferred, here->deferred);
  put_back(&spare_walker, here->borrowed);
  signals_restore(here->mask);
}
