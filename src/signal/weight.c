#include "signal/weight.h"

#include "signal/machine.h"

#include <time.h>

/* A sample takes on at most this many extra estimates of missed time. The rest stays unsampled. */
enum { MOST_EXTRA_ESTIMATES = 15 };

_Atomic int64_t weight_pools[WEIGHT_POOLS];

/* User samples are cut only if an error of this many slacks is left after the kernel samples. */
enum { USER_SLACKS = 4 };

/* Only one in this many user-mode ticks checks for that error. */
enum { TICKS_PER_CHECK = 4 };

static int64_t read_clock(int tid, enum cpu_clock_kind kind) {
  struct timespec now = {0, 0};
  if (machine_syscall(SYS_clock_gettime, cpu_clock_of(tid, kind), (long)&now, 0, 0) != 0)
    return -1;
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t weight_clock_of_ns(int tid) { return read_clock(tid, CPU_CLOCK_EXACT); }

/* A tick between the two reads can only make the kernel's time too low, which the next call
 * corrects. */
struct weight_ticks weight_read_ticks(int tid) {
  const int64_t all_ns = read_clock(tid, CPU_CLOCK_TICKS);
  const int64_t user_ns = read_clock(tid, CPU_CLOCK_USER_TICKS);
  return (struct weight_ticks){user_ns, all_ns - user_ns};
}

static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t charge(struct account *account, int64_t estimate_ns, int64_t clock_ns,
                      bool may_shave) {
  const int64_t pooled_ns =
      account->pool != 0 && clock_ns < WEIGHT_BRIEF_NS
          ? atomic_exchange_explicit(&weight_pools[account->pool], 0, memory_order_relaxed)
          : 0;
  const int64_t charged_ns =
      atomic_load_explicit(&account->charged_ns, memory_order_relaxed) - pooled_ns;

  const int64_t slack_ns = atomic_load_explicit(&account->slack_ns, memory_order_relaxed);
  const int64_t owed_ns = clock_ns - charged_ns - estimate_ns;
  int64_t weight_ns = estimate_ns;
  if (owed_ns > slack_ns)
    weight_ns += lesser(owed_ns - slack_ns, MOST_EXTRA_ESTIMATES * estimate_ns);
  else if (owed_ns < -slack_ns && may_shave)
    weight_ns -= lesser(-owed_ns - slack_ns, estimate_ns);
  else if (owed_ns < -slack_ns - estimate_ns / 2)
    weight_ns = 0;
  atomic_fetch_add_explicit(&account->charged_ns, weight_ns - pooled_ns, memory_order_relaxed);
  return weight_ns;
}

/* Under contention, ticks can find a thread running more often than its time warrants. The excess
 * samples are dropped: making all lighter would keep the total too, but would exceed the rate. */
int64_t weight_charge_timer(struct account *account, int64_t estimate_ns, int64_t clock_ns) {
  return charge(account, estimate_ns, clock_ns, false);
}

void weight_begin_perf(struct account *account, int tid, int64_t period_ns) {
  atomic_store_explicit(&account->perf_period_ns, period_ns, memory_order_relaxed);
  atomic_store_explicit(&account->surplus_ns, 0, memory_order_relaxed);
  /* Its first period is a whole one, so it is half a period behind on average. */
  atomic_store_explicit(&account->backlog_ns,
                        weight_clock_of_ns(tid) + period_ns / 2 -
                            atomic_load_explicit(&account->charged_ns, memory_order_relaxed),
                        memory_order_relaxed);
  atomic_store_explicit(&account->kernel_ns, weight_kernel_ticks_ns(tid), memory_order_relaxed);
}

void weight_renew_perf(struct account *account, int64_t period_ns, bool is_cut_short) {
  const int64_t old_ns =
      atomic_exchange_explicit(&account->perf_period_ns, period_ns, memory_order_relaxed);
  if (is_cut_short)
    atomic_fetch_add_explicit(&account->backlog_ns, old_ns / 2, memory_order_relaxed);
}

int64_t weight_charge_user(struct account *account) {
  const int64_t period_ns = atomic_load_explicit(&account->perf_period_ns, memory_order_relaxed);
  const int64_t surplus_ns = atomic_load_explicit(&account->surplus_ns, memory_order_relaxed);
  const int64_t cut_ns = lesser(surplus_ns, period_ns / 2);
  atomic_store_explicit(&account->surplus_ns, surplus_ns - cut_ns, memory_order_relaxed);
  const int64_t backlog_ns = atomic_load_explicit(&account->backlog_ns, memory_order_relaxed);
  const int64_t paid_ns =
      backlog_ns < -period_ns / 2 ? -period_ns / 2 : lesser(backlog_ns, 2 * period_ns);
  atomic_fetch_sub_explicit(&account->backlog_ns, paid_ns, memory_order_relaxed);
  const int64_t weight_ns = period_ns - cut_ns + paid_ns;
  atomic_fetch_add_explicit(&account->charged_ns, weight_ns, memory_order_relaxed);
  return weight_ns;
}

bool weight_tick_matters(struct account *account, int64_t kernel_ticks_ns) {
  return kernel_ticks_ns > atomic_load_explicit(&account->kernel_ns, memory_order_relaxed) ||
         ++account->user_ticks % TICKS_PER_CHECK == 0;
}

int64_t weight_charge_kernel(struct account *account, int64_t kernel_ticks_ns, int64_t clock_ns) {
  const int64_t grown_ns =
      kernel_ticks_ns - atomic_load_explicit(&account->kernel_ns, memory_order_relaxed);
  int64_t weight_ns = 0;
  if (grown_ns > 0) {
    atomic_fetch_add_explicit(&account->kernel_ns, grown_ns, memory_order_relaxed);
    weight_ns = charge(account, grown_ns, clock_ns, true);
  }
  const int64_t surplus_ns =
      atomic_load_explicit(&account->charged_ns, memory_order_relaxed) - clock_ns -
      USER_SLACKS * atomic_load_explicit(&account->slack_ns, memory_order_relaxed);
  atomic_store_explicit(&account->surplus_ns, surplus_ns > 0 ? surplus_ns : 0,
                        memory_order_relaxed);
  return weight_ns;
}

int64_t weight_overdue_ns(const struct account *account, int64_t clock_ns) {
  const int64_t overdue_ns = clock_ns -
                             atomic_load_explicit(&account->charged_ns, memory_order_relaxed) -
                             atomic_load_explicit(&account->slack_ns, memory_order_relaxed);
  return overdue_ns > 0 ? overdue_ns : 0;
}

void weight_forgive(struct account *account, int64_t clock_ns) {
  atomic_store_explicit(&account->backlog_ns, 0, memory_order_relaxed);
  atomic_fetch_add_explicit(&account->charged_ns, weight_overdue_ns(account, clock_ns),
                            memory_order_relaxed);
}

void weight_settle(struct account *account, int64_t clock_ns) {
  const int64_t charged_ns = atomic_load_explicit(&account->charged_ns, memory_order_relaxed);
  if (account->pool != 0 && clock_ns < WEIGHT_BRIEF_NS)
    atomic_fetch_add_explicit(&weight_pools[account->pool], clock_ns - charged_ns,
                              memory_order_relaxed);
}
