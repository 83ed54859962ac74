#include "signal/thread_slot.h"

struct thread_slots thread_slots;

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

void thread_slot_assign(struct thread_slot *slot, int tid) {
  atomic_store_explicit(hint_of(tid), slot->index, memory_order_relaxed);
  atomic_store_explicit(&slot->tid, tid, memory_order_release);
}

/* Reading fs:0 would fault in a thread that has no thread pointer. */
static uintptr_t thread_pointer(void) {
  uintptr_t pointer = 0;
#if defined(__x86_64__)
  enum { ARCH_GET_FS = 0x1003 };
  machine_syscall(SYS_arch_prctl, ARCH_GET_FS, (long)&pointer, 0, 0);
#else
  __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
  return pointer;
}

void thread_slot_examine_stack(struct thread_slot *slot) {
  const uintptr_t most = (uintptr_t)16 << 20;
  const uintptr_t top = thread_pointer() & ~(uintptr_t)15;
  if (top > most)
    slot->stack = (struct stack_bounds){.floor = top - most, .low = top, .top = top};
  slot->stack_examined = true;
}
