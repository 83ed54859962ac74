#include "source/host/threads.h"

#include "base/clock.h"
#include "base/lock.h"
#include "compat/libc.h"
#include "process/self.h"
#include "source/cpu/clocks.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

/* Our handler needs little, but the host's handlers run here too if they ask for SA_ONSTACK. Pages
 * that are never touched cost nothing, unless the address space is limited. The tight sizes make
 * 64 KiB with the entry. */
static const struct stack_sizes {
  size_t guard, stack;
} ROOMY = {64 << 10, 256 << 10}, TIGHT = {4 << 10, 28 << 10};

/* A guard made by mprotect costs two entries of vm.max_map_count, which are the host's. */
enum { MOST_PROTECTED_GUARDS = 256, ADVICE_GUARD_INSTALL = 102 };

extern void *__libc_stack_end;

static struct lock lock;
static struct thread *free_threads;
static size_t counts[THREAD_STATES];
static departure_list departures;
static _Atomic bool keeps_departures; /* relaxed; changed under the lock */

void threads_lock(void) { lock_acquire(&lock); }
void threads_unlock(void) { lock_release(&lock); }

size_t threads_size(void) {
  return atomic_load_explicit(&thread_slots.count, memory_order_relaxed);
}

size_t threads_in_state(enum thread_state state) { return counts[state]; }

static struct thread *thread_of_slot(struct thread_slot *slot) {
  return slot == NULL ? NULL : (struct thread *)((char *)slot - offsetof(struct thread, slot));
}

struct thread *thread_at(size_t index) { return thread_of_slot(thread_slots.items[index]); }

struct thread *thread_find(int tid) { return thread_of_slot(thread_slot_find(tid)); }

struct thread *thread_of_caller(void) { return thread_of_slot(self.slot); }

void threads_keep_departures(bool keeps) {
  atomic_store_explicit(&keeps_departures, keeps, memory_order_relaxed);
  departures.count = 0;
}

bool threads_are_keeping_departures(void) {
  return atomic_load_explicit(&keeps_departures, memory_order_relaxed);
}

void threads_take_departures(departure_list *list) {
  const departure_list empty = *list;
  *list = departures;
  departures = empty;
}

/* The list is bounded, in case there is no collector to empty it. */
static void note_departure(const struct thread *thread) {
  const int64_t ended_ns = atomic_load_explicit(&thread->ended_ns, memory_order_relaxed);
  const struct departure departure = {thread->index, thread_tid(thread), thread->started_ns,
                                      ended_ns ?: clock_read_ns(CLOCK_MONOTONIC),
                                      thread->ended_cpu_ns};
  if (departure.tid != 0 && departures.count < THREAD_MAX_SLOTS)
    (void)ARRAY_PUSH(&departures, departure);
}

stack_t thread_signal_stack(const struct thread *thread) {
  const uintptr_t top = thread->slot.signal_stack_top;
  return (stack_t){.ss_sp = (void *)thread->signal_stack_low,
                   .ss_size = top - thread->signal_stack_low};
}

static bool is_limited(__rlimit_resource_t resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* A tight stack still holds two frames of the kernel's, and 16 KiB. */
static struct stack_sizes choose_sizes(size_t index) {
  if (index == 0 || !(is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)))
    return ROOMY;
  const size_t page = (size_t)getpagesize();
  const size_t least = 2 * compat_signal_frame_bytes() + (16 << 10);
  return (struct stack_sizes){roundup(TIGHT.guard, page), roundup(MAX(TIGHT.stack, least), page)};
}

/* One mapping: a guard, the signal stack, and the entry, which shares the stack's top page. Raw
 * calls, because a sanitizer may not know the thread yet. */
static struct thread *map_thread(void) {
  _Static_assert(offsetof(struct thread, slot.walker) <= THREAD_HEAD_BYTES,
                 "the head outgrew its room");
  _Static_assert(sizeof(struct thread) <= (32 << 10) + THREAD_HEAD_BYTES, "it outgrew TIGHT");
  const size_t index = threads_size();
  const struct stack_sizes sizes = choose_sizes(index);
  const long guard = (long)sizes.guard;
  const long size = (long)(sizes.guard + sizes.stack + sizeof(struct thread) - THREAD_HEAD_BYTES);
  const long base = index == THREAD_MAX_SLOTS
                        ? -1
                        : machine_syscall6(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (base < 0)
    return NULL;
  machine_syscall(SYS_madvise, base, size, MADV_NOHUGEPAGE, 0);
  if (machine_syscall(SYS_madvise, base, guard, ADVICE_GUARD_INSTALL, 0) != 0 &&
      index < MOST_PROTECTED_GUARDS)
    machine_syscall(SYS_mprotect, base, guard, PROT_NONE, 0);

  struct thread *thread = (struct thread *)(base + guard + (long)sizes.stack - THREAD_HEAD_BYTES);
  thread->signal_stack_low = (uintptr_t)(base + guard);
  thread->index = thread->slot.index = (uint16_t)index;
  thread->slot.signal_stack_top = (uintptr_t)thread;
  thread_slots.items[index] = &thread->slot;
  /* Pairs with thread_slot_find. */
  atomic_store_explicit(&thread_slots.count, (uint32_t)index + 1, memory_order_release);
  counts[THREAD_FREE]++;
  return thread;
}

void thread_set_state(struct thread *thread, enum thread_state state) {
  counts[thread->state]--;
  counts[state]++;
  thread->state = state;
}

struct thread *thread_acquire(enum thread_state state) {
  struct thread *thread = free_threads != NULL ? free_threads : map_thread();
  if (thread == NULL)
    return NULL;
  free_threads = thread->next_free;
  thread_set_state(thread, state);
  thread->next_free = NULL;
  thread->is_ending = thread->refuses_sigprof = thread->has_small_signal_stack = false;
  thread->has_refused = false;
  thread->hosts_signal_stack.ss_size = 0;
  thread->examined_cpu_ns = thread->ended_cpu_ns = 0;
  thread->sleeps_when_open = -1;
  atomic_store_explicit(&thread->ended_ns, 0, memory_order_relaxed);
  atomic_store_explicit(&thread->slot.mask_changes, 0, memory_order_relaxed);
  thread->blocks_sigprof = NULL;
  thread->perf_grants = thread->slot.own_perf_count = 0;
  thread->slot.profiler_depth = NULL;
  atomic_store_explicit(&thread->slot.labels, NULL, memory_order_relaxed);
  atomic_store_explicit(&thread->slot.wall.weight_ns, 0, memory_order_relaxed);
  atomic_store_explicit(&thread->slot.wall.sp, 0, memory_order_relaxed);
  thread->slot.stack = (struct stack_bounds){0, 0, 0};
  thread->slot.stack_examined = false;
  thread->slot.name = (struct known_name){.has_changed = false};
  thread->slot.account.pool = 0;
  thread->slot.pace = (struct pace){.turn = 0};
  atomic_store_explicit(&thread->slot.yielded, false, memory_order_relaxed);
  /* Written only when it is set: the page may never have been touched. */
  if (thread->slot.walker.reusable != 0)
    thread->slot.walker.reusable = 0;
  return thread;
}

void thread_release(struct thread *thread) {
  clocks_disarm(thread);
  if (threads_are_keeping_departures())
    note_departure(thread);
  atomic_store_explicit(&thread->slot.tid, 0, memory_order_relaxed);
  thread_set_state(thread, THREAD_FREE);
  thread->next_free = free_threads;
  free_threads = thread;
}

void thread_use_main_stack(struct thread *thread) {
  const uintptr_t most = (uintptr_t)1 << 30;
  const uintptr_t top = ((uintptr_t)__libc_stack_end | 15) + 1;
  struct rlimit limit = {most, most};
  getrlimit(RLIMIT_STACK, &limit);
  thread->slot.stack = (struct stack_bounds){
      .floor = top - (limit.rlim_cur < most ? limit.rlim_cur : most), .low = top, .top = top};
  thread->slot.stack_examined = true;
}
