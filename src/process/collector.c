#include "process/collector.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/sanitizer.h"
#include "process/lifecycle.h"
#include "process/own_thread.h"
#include "process/self.h"
#include "signal/forward.h"
#include "signal/notice.h"
#include "signal/record.h"

#include <errno.h>

enum { MAILBOXES = 16 };
enum mailbox_state { FREE, FILLING, POSTED, RUNNING, DONE, ABANDONED };

/* How often a waiting caller checks that there still is a collector. */
#define WAIT_SLICE_NS (20 * NS_PER_MS)

struct mailbox {
  _Atomic uint32_t state;
  void (*function)(void *argument);
  void *argument;
};

static void run(void);

static struct own_thread thread = {.name = "cpuprof", .run = run};
static struct mailbox mailboxes[MAILBOXES];
static struct lock lock;
static uint32_t table_number; /* under the lock */
/* A push (release) pairs with the exchange that takes the whole list (acquire). */
static _Atomic(struct leftover *) leftovers;

/* Relaxed. A stop is followed by a wake, which orders it. */
static _Atomic bool is_running;

void collector_lock(void) { lock_acquire(&lock); }
void collector_unlock(void) { lock_release(&lock); }

bool collector_is_running(void) { return atomic_load_explicit(&is_running, memory_order_relaxed); }

static bool is_collector(void) {
  return self.is_ours && atomic_load_explicit(&thread.tid, memory_order_relaxed) == machine_tid();
}

bool collector_has_own_descriptors(void) { return is_collector() && self.has_own_descriptors; }

static bool advance(struct mailbox *box, uint32_t from, uint32_t to) {
  return atomic_compare_exchange_strong_explicit(&box->state, &from, to, memory_order_acq_rel,
                                                 memory_order_acquire);
}

uint32_t collector_table_number(void) { return table_number; }

void collector_abandon(struct leftover *leftover) {
  leftover->next = atomic_load_explicit(&leftovers, memory_order_relaxed);
  while (!atomic_compare_exchange_weak_explicit(&leftovers, &leftover->next, leftover,
                                                memory_order_release, memory_order_relaxed))
    continue;
}

static void discard_leftovers(void) {
  struct leftover *next = atomic_exchange_explicit(&leftovers, NULL, memory_order_acquire);
  while (next != NULL) {
    struct leftover *leftover = next;
    next = leftover->next;
    leftover->discard(leftover);
  }
}

static void run_posted_calls(void) {
  for (struct mailbox *box = mailboxes; box < mailboxes + MAILBOXES; box++) {
    if (!advance(box, POSTED, RUNNING))
      continue;
    lifecycle_run(ON_COLLECTOR_CALL);
    box->function(box->argument);
    if (advance(box, RUNNING, DONE))
      futex_wake_all(&box->state);
    else
      atomic_store_explicit(&box->state, FREE, memory_order_release);
  }
  discard_leftovers();
}

static void run(void) {
  for (;;) {
    const uint32_t wakes = atomic_load_explicit(&recorder.wakes, memory_order_acquire);
    collector_lock();
    run_posted_calls();
    const int64_t sleep_ns =
        collector_is_running() ? lifecycle_pass(clock_read_ns(CLOCK_MONOTONIC)) : -1;
    if (sleep_ns < 0) {
      lifecycle_run(ON_COLLECTOR_END);
      table_number++;
    }
    collector_unlock();
    if (sleep_ns < 0)
      break;
    futex_wait(&recorder.wakes, wakes, sleep_ns);
  }
  atomic_store_explicit(&is_running, false, memory_order_relaxed);
}

int collector_start(void) {
  atomic_store_explicit(&is_running, true, memory_order_relaxed);
  const int result = own_thread_start(&thread);
  if (result < 0)
    atomic_store_explicit(&is_running, false, memory_order_relaxed);
  return result;
}

void collector_stop(void) {
  if (!atomic_exchange_explicit(&is_running, false, memory_order_relaxed))
    return;
  record_wake_collector();
  own_thread_join(&thread);
}

/* A collector that is ending still has its descriptors, which no other thread may use. */
static bool run_without_collector(void) {
  if (collector_is_running() ||
      own_threads_include(atomic_load_explicit(&thread.tid, memory_order_relaxed) ?: -1))
    return false;
  const uint64_t mask = signals_block_all();
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  collector_lock();
  const bool is_alone = !collector_is_running();
  const bool was_ours = only_we_block_sigprof;
  only_we_block_sigprof |= (mask & signal_bit(SIGPROF)) == 0;
  if (is_alone)
    run_posted_calls();
  only_we_block_sigprof = was_ours;
  collector_unlock();
  pthread_setcancelstate(cancel_state, NULL);
  signals_restore(mask);
  return is_alone;
}

static bool is_past(int64_t deadline_ns) { return clock_read_ns(CLOCK_MONOTONIC) >= deadline_ns; }

static struct mailbox *claim_mailbox(int64_t deadline_ns) {
  do {
    for (struct mailbox *box = mailboxes; box < mailboxes + MAILBOXES; box++)
      if (advance(box, FREE, FILLING))
        return box;
    futex_wait(&mailboxes[0].state, POSTED, NS_PER_MS);
  } while (!is_past(deadline_ns));
  return NULL;
}

static bool await(struct mailbox *box, int64_t deadline_ns) {
  while (!advance(box, DONE, FREE)) {
    if (is_past(deadline_ns) && (advance(box, POSTED, FREE) || advance(box, RUNNING, ABANDONED)))
      return false;
    const uint32_t state = atomic_load_explicit(&box->state, memory_order_relaxed);
    const int64_t left_ns = deadline_ns - clock_read_ns(CLOCK_MONOTONIC);
    if (left_ns > 0 && (state == RUNNING || (state == POSTED && !run_without_collector())))
      futex_wait(&box->state, state, left_ns < WAIT_SLICE_NS ? left_ns : WAIT_SLICE_NS);
  }
  return true;
}

bool collector_call_within(void (*function)(void *argument), void *argument, int64_t timeout_ns) {
  if (is_collector()) { /* a call within a call or a pass */
    function(argument);
    return true;
  }
  const int saved_errno = errno;
  const int64_t deadline_ns = clock_read_ns(CLOCK_MONOTONIC) + timeout_ns;
  struct mailbox *box = claim_mailbox(deadline_ns);
  if (box == NULL)
    return false;
  box->function = function;
  box->argument = argument;
  atomic_store_explicit(&box->state, POSTED, memory_order_release);
  record_wake_collector();
  const bool done = await(box, deadline_ns);
  if (!self.has_own_descriptors)
    notices_send();
  errno = saved_errno;
  return done;
}

void collector_call(void (*function)(void *argument), void *argument) {
  collector_call_within(function, argument, COLLECTOR_NO_LIMIT);
}

/* Whoever holds the heap's lock has its signals blocked, so that is not this thread. The mask
 * must stay as it is: any signal would be put on the alternate stack, over the handler's frame. */
static void drain_in_handler(void) {
  if (!collector_is_running() && lock_try(&lock)) {
    memory_skip_masking(true);
    lifecycle_run(ON_RING_FILLING);
    memory_skip_masking(false);
    collector_unlock();
  }
}

/* A sanitizer's malloc would stand behind our heap, and Valgrind cannot follow a change of stack.
 */
void collector_let_handlers_drain(void) {
  atomic_store_explicit(&recorder.drain, SANITIZED || loader.is_valgrind ? NULL : drain_in_handler,
                        memory_order_relaxed);
}

void collector_reset(void) {
  atomic_store_explicit(&recorder.is_draining, false, memory_order_relaxed);
  table_number++;
  atomic_store_explicit(&leftovers, NULL, memory_order_relaxed);
  atomic_store_explicit(&is_running, false, memory_order_relaxed);
  atomic_store_explicit(&thread.tid, 0, memory_order_relaxed);
  for (struct mailbox *box = mailboxes; box < mailboxes + MAILBOXES; box++)
    atomic_store_explicit(&box->state, FREE, memory_order_relaxed);
}
