#include "source/host/attach.h"

#include "base/clock.h"
#include "base/hash.h"
#include "compat/libc.h"
#include "process/next.h"
#include "process/self.h"
#include "signal/forward.h"
#include "signal/go_table.h"
#include "source/cpu/clocks.h"
#include "source/host/labels.h"
#include "source/host/signal_stack.h"
#include "source/host/unsampled.h"

static pthread_key_t end_key;
static bool has_prepared;
static pthread_attr_t default_attributes; /* it gives the default stack size of the moment */

/* A destructor of a thread key. It puts itself off for one round, so that the host's own
 * destructors are sampled. */
static void on_thread_end(void *value) {
  struct thread *thread = value;
  if (!thread->is_ending) {
    thread->is_ending = true;
    if (pthread_setspecific(end_key, thread) == 0)
      return;
  }
  const uint64_t mask = signals_block_all();
  if (threads_are_keeping_departures()) {
    thread->ended_cpu_ns = weight_clock_ns();
    atomic_store_explicit(&thread->ended_ns, clock_read_ns(CLOCK_MONOTONIC), memory_order_relaxed);
  }
  signal_stack_take_back(thread);
  /* Go blocks all signals just before it ends a thread. */
  const bool blocks = (mask & signal_bit(SIGPROF)) != 0 && go_table.text == 0;
  const bool was_sampled = clocks_is_armed(thread) && clocks_can_signal(thread);
  if (was_sampled)
    weight_settle(&thread->slot.account, weight_clock_ns());
  threads_lock();
  thread->refuses_sigprof |= blocks;
  if (clocks_are_running() && (blocks || !was_sampled) &&
      weight_clock_ns() - thread->examined_cpu_ns > NS_PER_MS)
    unsampled_note(thread);
  thread_release(thread);
  threads_unlock();
  self.slot = NULL;
  signals_restore(mask);
}

static void prepare(void) {
  has_prepared = pthread_attr_init(&default_attributes) == 0 &&
                 pthread_key_create(&end_key, on_thread_end) == 0;
}

static bool is_prepared(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare);
  return has_prepared;
}

/* Lets SIGPROF in, as masks.h describes. */
static void finish_attaching(struct thread *thread, uint64_t mask) {
  self.slot = &thread->slot;
  host_blocks_sigprof |= (mask & signal_bit(SIGPROF)) != 0;
  if (host_blocks_sigprof && forward_host_uses_sigprof()) {
    host_blocks_sigprof = false;
    if (go_table.text == 0) /* Go's runtime is about to open it behind libc's back */
      thread_slot_yield(&thread->slot);
    signals_restore(mask | signal_bit(SIGPROF));
  } else {
    signals_restore(mask & ~signal_bit(SIGPROF));
  }
  /* If this fails, the collector notices the thread's end. */
  pthread_setspecific(end_key, thread);
}

/* Takes the place of an entry that the collector made for this thread, or for an earlier one with
 * the same id. */
static void enter_table(struct thread *thread, int64_t since_ns) {
  const int tid = machine_tid();
  struct thread *found = threads_in_state(THREAD_FOUND) > 0 ? thread_find(tid) : NULL;
  if (found != NULL && found->state == THREAD_FOUND)
    thread_release(found);
  thread_set_state(thread, THREAD_ATTACHED);
  thread->blocks_sigprof = &host_blocks_sigprof;
  thread->slot.profiler_depth = &self.profiler_depth;
  if (self.labels != NULL)
    atomic_store_explicit(&thread->slot.labels, labels_of(tid), memory_order_release);
  thread->started_ns = clock_read_ns(CLOCK_MONOTONIC);
  thread_slot_assign(&thread->slot, tid);
  clocks_arm(thread, since_ns);
}

void attach_self(void) {
  if (self.slot != NULL || self.is_ours || !is_prepared())
    return;
  const uint64_t mask = signals_block_all();
  threads_lock();
  struct thread *thread = thread_acquire(THREAD_STARTING);
  if (thread != NULL) {
    /* After a fork, the first thread may be on another's stack. */
    thread_use_main_stack(thread);
    const uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    if (sp < thread->slot.stack.floor || sp >= thread->slot.stack.top)
      thread_slot_examine_stack(&thread->slot);
    signal_stack_give(thread);
    enter_table(thread, weight_clock_ns());
  }
  threads_unlock();
  if (thread != NULL)
    finish_attaching(thread, mask);
  else
    signals_restore(mask);
}

__attribute__((noinline)) static void attach_started(struct thread *thread) {
  const uint64_t mask = signals_block_all();
  struct stack_bounds *stack = &thread->slot.stack;
  thread_slot_end_stack_at(&thread->slot, machine_thread_pointer());
  /* The thread pointer lies inside the stack's block, near its top, and the guard is below it. */
  if (stack->top > thread->stack_bytes)
    stack->floor = stack->top - thread->stack_bytes;
  thread->slot.account.pool =
      (uint8_t)(1 + hash_word((uintptr_t)thread->routine) % (WEIGHT_POOLS - 1));
  host_blocks_sigprof = thread->starts_blocking_sigprof;
  signal_stack_give(thread);
  threads_lock();
  enter_table(thread, 0);
  threads_unlock();
  finish_attaching(thread, mask);
}

/* Ends in a tail call, so the host's stacks have no frame of ours. */
static void *start_attached(void *argument) {
  struct thread *thread = argument;
  attach_started(thread);
  return thread->routine(thread->argument);
}

static size_t stack_size_of(const pthread_attr_t *attributes) {
  size_t size = 0;
  pthread_attr_getstacksize(attributes ?: &default_attributes, &size);
  return size;
}

int attach_new_thread(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                      void *argument) {
  struct thread *thread = NULL;
  if (is_prepared()) {
    const uint64_t mask = signals_block_all();
    threads_lock();
    thread = thread_acquire(THREAD_STARTING);
    threads_unlock();
    signals_restore(mask);
  }
  if (thread == NULL)
    return NEXT(pthread_create)(handle, attributes, routine, argument);

  thread->routine = routine;
  thread->argument = argument;
  thread->stack_bytes = stack_size_of(attributes);
  thread->starts_blocking_sigprof = host_blocks_sigprof && !compat_attributes_have_mask(attributes);
  const int error = NEXT(pthread_create)(handle, attributes, start_attached, thread);
  if (error != 0) {
    const uint64_t mask = signals_block_all();
    threads_lock();
    thread_release(thread);
    threads_unlock();
    signals_restore(mask);
  }
  return error;
}

void attach_reset(void) {
  threads_keep_departures(false);
  clocks_reset();
  labels_after_fork();
  for (size_t i = 0; i < threads_size(); i++) {
    struct thread *thread = thread_at(i);
    if (thread == thread_of_caller()) {
      thread->examined_cpu_ns = 0; /* its clock starts again */
      thread_slot_assign(&thread->slot, machine_tid());
    } else if (thread->state != THREAD_FREE) {
      thread_release(thread);
    }
  }
}
