/* Where this thread took the locks that it holds, while the profile of holders is on.
 *
 * A function that ends by unlocking usually jumps to the unlock, and so is no longer on the stack.
 * The note of where it locked puts it back. Past MOST_HOLDS the oldest note is dropped, so a lock
 * that is released unseen takes no room for good. A signal handler that locks in mid-change can
 * spoil a note, which then fails its check against the stack. */
#ifndef CPUPROF_ENTRY_WRAPPERS_BLOCK_HOLDS_H
#define CPUPROF_ENTRY_WRAPPERS_BLOCK_HOLDS_H

#include "entry/wrappers/block/wait.h"

enum { MOST_HOLDS = 4 };

#pragma GCC visibility push(hidden)

/* The latest is first, and the unused ones, which have no lock, are last. */
extern __thread struct lock_call holds[MOST_HOLDS] __attribute__((tls_model("initial-exec")));

/* Puts a note before those that there are. Returns 0. */
int holds_push(const void *lock, const void *caller, uintptr_t sp, uintptr_t fp);

#pragma GCC visibility pop

static inline bool holders_are_on(void) {
  return atomic_load_explicit(&holder_hooks.rate_ns, memory_order_acquire) != 0;
}

/* Only for use in an exported function itself: its caller's stack pointer and frame pointer. */
#define CALLER_SP ((uintptr_t)__builtin_dwarf_cfa())
#define CALLER_FP (*(const uintptr_t *)__builtin_frame_address(0))

static inline int holds_note(int result, const void *lock, const void *caller, uintptr_t sp,
                             uintptr_t fp) {
  if (!USUALLY(result == 0) || !USUALLY(holders_are_on()))
    return result;
  if (!USUALLY(holds[0].lock == NULL))
    return holds_push(lock, caller, sp, fp);
  holds[0] = (struct lock_call){lock, caller, sp, fp};
  return 0;
}

/* Likewise. Gives the result of a call that locks, and notes the hold if it succeeded. */
#define NOTING_HOLD(lock, call)                                                                    \
  ({                                                                                               \
    const int result = (call);                                                                     \
    holds_note(result, lock, CALLER, CALLER_SP, CALLER_FP);                                        \
  })

_Static_assert(thrd_success == 0, "NOTING_HOLD serves C11's calls too");

#endif
