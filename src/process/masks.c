#include "process/masks.h"

#include "process/actions.h"
#include "process/profiler.h"
#include "process/self.h"
#include "signal/forward.h"
#include "signal/thread_slot.h"

enum { REVEALED_BLOCKED = 1, REVEALED_IGNORED = 2, REVEALED_YIELDED = 4 };

typedef int mask_function(int how, const sigset_t *set, sigset_t *before);

static uint64_t change_really(int how, uint64_t set) {
  uint64_t before = 0;
  machine_syscall(SYS_rt_sigprocmask, how, (long)&set, (long)&before, sizeof set);
  return before;
}

static bool blocks_after(int how, const sigset_t *set, bool blocked) {
  const bool named = sigismember(set, SIGPROF) == 1;
  if (how == SIG_SETMASK)
    return named;
  return named ? how == SIG_BLOCK : blocked;
}

static struct thread_slot *own_slot(void) {
  return self.slot != NULL ? self.slot : thread_slot_find(machine_tid());
}

/* The timer stops first, so that no signal of ours is left pending for the host's sigwait. */
static int change_for_real(mask_function *next, int how, const sigset_t *set, sigset_t *before) {
  const bool was_real = (change_really(SIG_BLOCK, 0) & signal_bit(SIGPROF)) != 0;
  const bool blocks = blocks_after(how, set, was_real);
  struct thread_slot *slot = blocks != was_real && profiler_is_held() ? own_slot() : NULL;
  if (slot != NULL)
    thread_slot_begin_mask_change(slot);
  if (slot != NULL && blocks)
    thread_slot_yield(slot);
  if (!blocks_after(how, set, true) || blocks)
    host_blocks_sigprof = false;
  const int result = next(how, set, before);
  if (slot != NULL && (result == 0) != blocks)
    thread_slot_resume(slot);
  if (slot != NULL)
    thread_slot_end_mask_change(slot);
  return result;
}

/* Leaves SIGPROF open, and only notes that the host has blocked it. If the thread really blocks it
 * already, it is in a handler of the host's, or never attached itself. SIGPROF then stays blocked,
 * because the return from a handler would undo the mask but not our note. */
static int change_in_pretence(mask_function *next, int how, const sigset_t *set, sigset_t *before) {
  const bool blocks = blocks_after(how, set, host_blocks_sigprof);
  const bool keeps_blocked = blocks_after(how, set, true);
  sigset_t real = *set;
  sigset_t real_before;
  if (blocks)
    sigdelset(&real, SIGPROF);
  const int result = next(how, &real, &real_before);
  if (result != 0)
    return result;
  const bool was_real = sigismember(&real_before, SIGPROF) == 1;
  if (was_real && keeps_blocked && how == SIG_SETMASK)
    change_really(SIG_BLOCK, signal_bit(SIGPROF));
  if (!was_real || !keeps_blocked)
    host_blocks_sigprof = blocks;
  if (was_real && !keeps_blocked && self.slot != NULL)
    thread_slot_resume(self.slot);
  if (before != NULL) /* the kernel writes one word of it */
    before->__val[0] = real_before.__val[0];
  return 0;
}

int masks_change(mask_function *next, int how, const sigset_t *set, sigset_t *before) {
  const bool pretended = host_blocks_sigprof;
  if (self.is_ours || (!profiler_is_held() && !pretended))
    return next(how, set, before);

  const bool is_valid = how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
  const bool matters = set != NULL && is_valid && (how == SIG_SETMASK || sigismember(set, SIGPROF));
  int result;
  if (!matters || !profiler_owns_process())
    result = next(how, set, before);
  else if (!profiler_is_held() || forward_host_uses_sigprof())
    result = change_for_real(next, how, set, before);
  else
    result = change_in_pretence(next, how, set, before);
  if (result == 0 && before != NULL && pretended)
    sigaddset(before, SIGPROF);
  return result;
}

unsigned masks_reveal_for_exec(void) {
  unsigned revealed = actions_reveal_ignored_sigprof() ? REVEALED_IGNORED : 0;
  /* The kernel discards the pending signals of timers at exec, but not those of perf. Valgrind
   * spoils the new program's mask if a signal comes while it prepares the call. */
  const uint64_t sigprof = signal_bit(SIGPROF);
  struct thread_slot *slot = profiler_is_held() ? own_slot() : NULL;
  if (slot != NULL &&
      (host_blocks_sigprof || loader.is_valgrind || (change_really(SIG_BLOCK, 0) & sigprof) != 0) &&
      !atomic_load_explicit(&slot->yielded, memory_order_relaxed)) {
    thread_slot_begin_mask_change(slot);
    thread_slot_yield(slot);
    revealed |= REVEALED_YIELDED;
    for (int i = 0; i < 2 && !forward_host_uses_sigprof(); i++)
      machine_syscall(SYS_rt_sigtimedwait, (long)&sigprof, 0, (long)&(struct timespec){0, 0},
                      sizeof sigprof);
  }
  if (host_blocks_sigprof && !(change_really(SIG_BLOCK, signal_bit(SIGPROF)) & signal_bit(SIGPROF)))
    revealed |= REVEALED_BLOCKED;
  return revealed;
}

void masks_conceal_again(unsigned revealed) {
  if (revealed & REVEALED_IGNORED)
    actions_watch(SIGPROF);
  if (revealed & REVEALED_BLOCKED)
    change_really(SIG_UNBLOCK, signal_bit(SIGPROF));
  struct thread_slot *slot = revealed & REVEALED_YIELDED ? own_slot() : NULL;
  if (slot != NULL) {
    thread_slot_resume(slot);
    thread_slot_end_mask_change(slot);
  }
}
