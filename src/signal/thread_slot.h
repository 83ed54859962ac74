/* What the handler keeps for each sampled thread, and how it finds that without thread-local data,
 * which a thread made by a raw clone does not have.
 *
 * source/host/threads.c appends slots (release on `count`) and never frees one. It gives a slot to
 * a thread by storing `tid` (release); from then on only that thread's handler touches the plain
 * fields. */
#ifndef CPUPROF_SIGNAL_THREAD_SLOT_H
#define CPUPROF_SIGNAL_THREAD_SLOT_H

#include "signal/label_block.h"
#include "signal/mode.h"
#include "signal/pace.h"
#include "signal/python_chain.h"
#include "signal/walk.h"
#include "signal/weight.h"

enum { THREAD_MAX_SLOTS = 1 << 16, THREAD_HINTS = 1 << 13, THREAD_NAME_SIZE = 16 };

/* An alternate signal stack of ours ends this far before the end of a page, where the index of its
 * slot follows as a uint16_t. */
enum { THREAD_HEAD_BYTES = 640 };

/* The thread's cached name, and its total sampled time now and when the name was last read. */
struct known_name {
  uint64_t words[THREAD_NAME_SIZE / 8];
  int64_t sampled_ns, read_at_ns;
  bool has_changed;
  _Atomic bool is_stale; /* the thread has run unsampled; relaxed */
};

/* Between the wall clock and the handler. All relaxed: a race costs one sample its accuracy. */
struct wall_signal {
  _Atomic int64_t weight_ns; /* of the signal that is on its way; the handler takes it */
  _Atomic bool is_running;
  _Atomic uintptr_t sp, fp; /* where the last signal found the thread, */
  _Atomic int64_t clock_ns; /* and its CPU time then */
};

struct thread_slot {
  _Atomic int tid;               /* 0 while the slot is free */
  _Atomic int timer;             /* the kernel's id plus one, or 0 */
  _Atomic bool yielded;          /* its timer is stopped, because it really blocks SIGPROF */
  _Atomic uint32_t mask_changes; /* see thread_slot_begin_mask_change */
  _Atomic int64_t left_ns;       /* of the period in which it yielded */
  _Atomic uintptr_t perf_page;   /* the mapping that keeps its perf event alive, or 0 */
  _Atomic bool wants_perf;
  _Atomic(const struct label_block *) labels;
  struct wall_signal wall;
  const volatile uint16_t *profiler_depth; /* see process/self.h; NULL unless it attached itself */
  uint8_t own_perf_count;                  /* how often it has opened a perf event itself */
  bool stack_examined;
  uint16_t index;
  uintptr_t signal_stack_top;
  struct known_name name;
  struct stack_bounds stack;
  struct account account;
  struct mode_account mode;
  struct pace pace;
  struct python_hint python;
  struct walker walker;
};

struct thread_slots {
  _Atomic uint32_t count;
  _Atomic uint16_t hints[THREAD_HINTS]; /* by tid: where it was last found; orders nothing */
  struct thread_slot *items[THREAD_MAX_SLOTS];
};

extern struct thread_slots thread_slots;

/* NULL if the thread has no slot. */
struct thread_slot *thread_slot_find(int tid);

/* The same for the caller, in a handler. On our signal stack it needs no system call. */
struct thread_slot *thread_slot_of_handler(const ucontext_t *context);

void thread_slot_assign(struct thread_slot *slot, int tid);

void thread_slot_drop_perf(struct thread_slot *slot);

/* Yield drops perf and pauses the timer; resume restarts the timer. Both may be called twice. */
void thread_slot_yield(struct thread_slot *slot);
void thread_slot_resume(struct thread_slot *slot);

/* A thread stops its timer first and blocks SIGPROF afterwards. These calls bracket the two steps,
 * so that no other thread finds SIGPROF still open in between and restarts the timer. */
void thread_slot_begin_mask_change(struct thread_slot *slot);
void thread_slot_end_mask_change(struct thread_slot *slot);

/* Restarts another thread's timer. The caller reads `mask_changes` into `seen`, then finds SIGPROF
 * open. Nothing happens if the mask was being changed at any time since that read. */
void thread_slot_resume_from_outside(struct thread_slot *slot, uint32_t seen);

/* Sets the stack bounds of a thread that did not start through our wrapper. glibc puts the thread
 * pointer at the top of the stack, so that is used. Only the thread itself may call this. */
void thread_slot_examine_stack(struct thread_slot *slot);

/* The same, given the thread pointer. */
void thread_slot_end_stack_at(struct thread_slot *slot, uintptr_t thread_pointer);

#endif
