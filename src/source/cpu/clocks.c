#include "source/cpu/clocks.h"

#include "base/hash.h"
#include "signal/handler.h"
#include "signal/perf_event.h"
#include "signal/record.h"
#include "source/cpu/cpu_clock.h"

#include <errno.h>
#include <sys/resource.h>

static struct {

  int64_t tick_ns;
  uint64_t random;
  size_t timers, most_timers;
  uint64_t failures;
  int last_error;
} clocks;

static int64_t current_period_ns(void) {
  return atomic_load_explicit(&recorder.period_ns, memory_order_relaxed);
}

bool clocks_are_running(void) { return current_period_ns() != 0; }

uint64_t clocks_failures(int *last_error) {
  *last_error = clocks.last_error;
  return clocks.failures;
}

int clocks_create_timer(clockid_t clock, int tid, enum signal_cause cause) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
  event.sigev_value.sival_ptr = (void *)&signal_causes[cause];
  event._sigev_un._tid = tid;
  int timer = 0;
  const long result = clocks.timers < clocks.most_timers
                          ? machine_syscall(SYS_timer_create, clock, (long)&event, (long)&timer, 0)
                          : -EAGAIN;
  if (result < 0 && result != -EINVAL) { /* which says that the thread has ended */
    clocks.failures++;
    clocks.last_error = (int)-result;
  }
  clocks.timers += result == 0;
  return result < 0 ? (int)result : timer;
}

void clocks_delete_timer(int timer) {
  machine_syscall(SYS_timer_delete, timer, 0, 0, 0);
  clocks.timers--;
}

/* With a random first expiry, a thread's first moments are as likely to be sampled as any. */
static void set_timer(struct thread *thread, int64_t period_ns) {
  const int64_t first_ns = 1 + (int64_t)(hash_word(++clocks.random) % (uint64_t)period_ns);
  const struct itimerspec when = {clock_timespec(period_ns), clock_timespec(first_ns)};
  struct account *account = &thread->slot.account;
  atomic_store_explicit(&account->period_ns, period_ns, memory_order_relaxed);
  atomic_store_explicit(&account->slack_ns, period_ns + clocks.tick_ns, memory_order_relaxed);
  if (!atomic_load_explicit(&thread->slot.yielded, memory_order_relaxed))
    machine_syscall(SYS_timer_settime,
                    atomic_load_explicit(&thread->slot.timer, memory_order_relaxed) - 1, 0,
                    (long)&when, 0);
}

static bool can_take_signal(const struct thread *thread) {
  return thread_tid(thread) != 0 && !thread->refuses_sigprof && !thread->has_small_signal_stack;
}

bool clocks_can_signal(const struct thread *thread) {
  return can_take_signal(thread) &&
         !atomic_load_explicit(&thread->slot.yielded, memory_order_seq_cst);
}

/* A thread that the host believes to block SIGPROF may be reading a signalfd, which would take it.
 */
bool clocks_aim(const struct thread *thread, bool is_running, enum signal_cause cause, int *timer) {
  if (!clocks_can_signal(thread) ||
      (!is_running && thread->blocks_sigprof != NULL && *thread->blocks_sigprof))
    return false;
  if (*timer == 0) {
    const int created = clocks_create_timer(CLOCK_MONOTONIC, thread_tid(thread), cause);
    *timer = created < 0 ? 0 : created + 1;
  }
  return *timer != 0;
}

void clocks_fire(int timer) {
  static const struct itimerspec at_once = {{0, 0}, {0, 1}};
  machine_syscall(SYS_timer_settime, timer - 1, TIMER_ABSTIME, (long)&at_once, 0);
}

void clocks_arm(struct thread *thread, int64_t since_ns) {
  if (!clocks_are_running() || clocks_is_armed(thread) || !can_take_signal(thread))
    return;
  const int tid = thread_tid(thread);
  const int timer = clocks_create_timer(cpu_clock_of(tid, CPU_CLOCK_TICKS), tid, CAUSE_CPU_TIMER);
  if (timer < 0)
    return;
  atomic_store_explicit(&thread->slot.account.charged_ns, since_ns, memory_order_relaxed);
  thread->slot.mode = (struct mode_account){.watched = 0};
  atomic_store_explicit(&thread->slot.name.is_stale, true, memory_order_relaxed);
  atomic_store_explicit(&thread->slot.timer, timer + 1, memory_order_relaxed);
  set_timer(thread, current_period_ns());
}

void clocks_disarm(struct thread *thread) {
  const int timer = atomic_exchange_explicit(&thread->slot.timer, 0, memory_order_relaxed);
  if (timer != 0) {
    clocks_delete_timer(timer - 1);
    thread_slot_drop_perf(&thread->slot);
  }
}

bool clocks_add_perf(struct thread *thread, uintptr_t page, int64_t period_ns) {
  if (!clocks_is_armed(thread) || !can_take_signal(thread))
    return false;
  if (current_period_ns() > clocks.tick_ns && !perf_event_is_given(&thread->slot))
    set_timer(thread, clocks.tick_ns);
  perf_event_give(&thread->slot, page, period_ns);
  return true;
}

void clocks_suggest_perf(struct thread *thread, int64_t cpu_ns) {
  if (cpu_ns >= PERF_WORTHY_NS &&
      !atomic_exchange_explicit(&thread->slot.wants_perf, true, memory_order_relaxed))
    atomic_store_explicit(&recorder.perf_is_wanted, true, memory_order_relaxed);
}

void clocks_prepare(void) {
  /* Each timer takes a place among the user's queued signals. The host keeps half of them. */
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_SIGPENDING, &limit);
  clocks.most_timers = limit.rlim_cur / 2;
  clocks.tick_ns = cpu_clock_tick_ns();
  clocks.random = hash_word((uint64_t)clock_read_ns(CLOCK_MONOTONIC));
}

void clocks_set_period(int64_t period_ns) {
  if (period_ns == current_period_ns())
    return;
  atomic_store_explicit(&recorder.period_ns, period_ns, memory_order_relaxed);
  for (size_t i = 0; i < threads_size(); i++) {
    struct thread *thread = thread_at(i);
    if (period_ns == 0 || !can_take_signal(thread))
      clocks_disarm(thread);
    else if (clocks_is_armed(thread))
      set_timer(thread, period_ns);
    else
      clocks_arm(thread, cpu_clock_read_ns(thread_tid(thread)));
  }
}

void clocks_forgive(void) {
  for (size_t i = 0; i < threads_size(); i++) {
    struct thread *thread = thread_at(i);
    if (clocks_is_armed(thread))
      weight_forgive(&thread->slot.account, cpu_clock_read_ns(thread_tid(thread)));
  }
}

void clocks_reset(void) {
  atomic_store_explicit(&recorder.period_ns, 0, memory_order_relaxed);
  clocks.timers = 0;
  for (size_t i = 0; i < threads_size(); i++) {
    struct thread_slot *slot = &thread_at(i)->slot;
    if (clocks_is_armed(thread_at(i))) { /* a write would copy the page */
      atomic_store_explicit(&slot->timer, 0, memory_order_relaxed);
      atomic_store_explicit(&slot->perf_page, 0, memory_order_relaxed);
      atomic_store_explicit(&slot->wants_perf, false, memory_order_relaxed);
      thread_at(i)->perf_grants = slot->own_perf_count = 0;
      slot->pace = (struct pace){.turn = 0};
    }
  }
}
