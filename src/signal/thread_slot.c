#include "signal/thread_slot.h"

#include "base/bulky.h"

#include <time.h>

struct thread_slots thread_slots BULKY;

static _Atomic uint16_t *hint_of(int tid) { return &thread_slots.hints[tid % THREAD_HINTS]; }

static bool slot_is_of(uint32_t index, int tid) {
  return atomic_load_explicit(&thread_slots.items[index]->tid, memory_order_acquire) == tid;
}

struct thread_slot *thread_slot_find(int tid) {
  const uint32_t count = atomic_load_explicit(&thread_slots.count, memory_order_acquire);
  const uint32_t hint = atomic_load_explicit(hint_of(tid), memory_order_relaxed);
  if (LIKELY(hint < count && slot_is_of(hint, tid)))
    return thread_slots.items[hint];
  for (uint32_t index = 0; index < count; index++) {
    if (slot_is_of(index, tid)) {
      atomic_store_explicit(hint_of(tid), (uint16_t)index, memory_order_relaxed);
      return thread_slots.items[index];
    }
  }
  return NULL;
}

/* Reading at `top` is safe: the kernel has just put its signal frame on that page. */
struct thread_slot *thread_slot_of_handler(const ucontext_t *context) {
  const uintptr_t low = (uintptr_t)context->uc_stack.ss_sp;
  const uintptr_t top = low + context->uc_stack.ss_size;
  if ((uintptr_t)context - low < top - low && (top + THREAD_HEAD_BYTES) % MACHINE_PAGE == 0) {
    const uint16_t index = *(const uint16_t *)top;
    if (index < atomic_load_explicit(&thread_slots.count, memory_order_acquire) &&
        thread_slots.items[index]->signal_stack_top == top && !slot_is_of(index, 0))
      return thread_slots.items[index];
  }
  return thread_slot_find(machine_tid());
}

void thread_slot_assign(struct thread_slot *slot, int tid) {
  atomic_store_explicit(hint_of(tid), slot->index, memory_order_relaxed);
  atomic_store_explicit(&slot->tid, tid, memory_order_release);
}

static int64_t set_timer(const struct thread_slot *slot, int64_t period_ns, int64_t first_ns) {
  const int64_t second = 1000000000;
  const int timer = atomic_load_explicit(&slot->timer, memory_order_relaxed);
  const struct itimerspec when = {{period_ns / second, period_ns % second},
                                  {first_ns / second, first_ns % second}};
  struct itimerspec before = {{0, 0}, {0, 0}};
  if (timer != 0)
    machine_syscall(SYS_timer_settime, timer - 1, 0, (long)&when, (long)&before);
  return before.it_value.tv_sec * second + before.it_value.tv_nsec;
}

void thread_slot_drop_perf(struct thread_slot *slot) {
  const uintptr_t page = atomic_exchange_explicit(&slot->perf_page, 0, memory_order_seq_cst);
  if (page != 0)
    machine_syscall(SYS_munmap, (long)page, 1, 0, 0);
  atomic_store_explicit(&slot->wants_perf, false, memory_order_relaxed);
}

/* Sequentially consistent: perf_event_give sees `yielded`, or this sees its new perf page. */
void thread_slot_yield(struct thread_slot *slot) {
  if (!atomic_exchange_explicit(&slot->yielded, true, memory_order_seq_cst))
    atomic_store_explicit(&slot->left_ns, set_timer(slot, 0, 0), memory_order_relaxed);
  thread_slot_drop_perf(slot);
}

/* The CPU time that the thread used while its timer was stopped stays unsampled. */
void thread_slot_resume(struct thread_slot *slot) {
  if (!atomic_exchange_explicit(&slot->yielded, false, memory_order_relaxed))
    return;
  const int64_t period_ns = atomic_load_explicit(&slot->account.period_ns, memory_order_relaxed);
  const int64_t left_ns = atomic_load_explicit(&slot->left_ns, memory_order_relaxed);
  const int tid = atomic_load_explicit(&slot->tid, memory_order_relaxed);
  weight_forgive(&slot->account, weight_clock_of_ns(tid));
  set_timer(slot, period_ns, left_ns > 0 && left_ns < period_ns ? left_ns : period_ns);
}

/* `mask_changes` has, from its lowest bit: one bit that is set while another thread resumes the
 * timer, the number of changes under way, and a count of all changes. Sequentially consistent. */
enum { IS_RESUMING = 1, ONE_UNDER_WAY = 2, ONE_CHANGE = 1 << 12 };

void thread_slot_begin_mask_change(struct thread_slot *slot) {
  atomic_fetch_add(&slot->mask_changes, ONE_CHANGE + ONE_UNDER_WAY);
  while ((atomic_load(&slot->mask_changes) & IS_RESUMING) != 0)
    machine_syscall(SYS_nanosleep, (long)&(struct timespec){0, 1}, 0, 0, 0);
}

void thread_slot_end_mask_change(struct thread_slot *slot) {
  atomic_fetch_sub(&slot->mask_changes, ONE_UNDER_WAY);
}

void thread_slot_resume_from_outside(struct thread_slot *slot, uint32_t seen) {
  if (seen % ONE_CHANGE != 0 ||
      !atomic_compare_exchange_strong(&slot->mask_changes, &seen, seen + IS_RESUMING))
    return;
  thread_slot_resume(slot);
  atomic_fetch_sub(&slot->mask_changes, IS_RESUMING);
}

/* Reading fs:0 would fault in a thread that has no thread pointer. */
static uintptr_t own_thread_pointer(void) {
  uintptr_t pointer = 0;
#if defined(__x86_64__)
  enum { ARCH_GET_FS = 0x1003 };
  machine_syscall(SYS_arch_prctl, ARCH_GET_FS, (long)&pointer, 0, 0);
#else
  pointer = machine_thread_pointer();
#endif
  return pointer;
}

void thread_slot_examine_stack(struct thread_slot *slot) {
  thread_slot_end_stack_at(slot, own_thread_pointer());
}

void thread_slot_end_stack_at(struct thread_slot *slot, uintptr_t thread_pointer) {
  const uintptr_t most = (uintptr_t)16 << 20;
  const uintptr_t top = thread_pointer & ~(uintptr_t)15;
  if (top > most)
    slot->stack = (struct stack_bounds){.floor = top - most, .low = top, .top = top};
  slot->stack_examined = true;
}
