#include "signal/weight.h"

#include "signal/machine.h"

#include <time.h>

/* Time that ticks keep missing is better shown as unsampled than piled on one sample. */
enum { MOST_EXTRA_ESTIMATES = 3 };

int64_t weight_clock_of_ns(int tid) {
  struct timespec now = {0, 0};
  if (machine_syscall(SYS_clock_gettime, cpu_clock_of(tid, CPU_CLOCK_EXACT), (long)&now, 0, 0) != 0)
    return -1;
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

int64_t weight_charge(struct account *account, int64_t estimate_ns, int64_t clock_ns) {
  const int64_t pooled_ns = account->pool != NULL && clock_ns < WEIGHT_BRIEF_NS
                                ? atomic_exchange_explicit(account->pool, 0, memory_order_relaxed)
                                : 0;
  const int64_t charged_ns =
      atomic_load_explicit(&account->charged_ns, memory_order_relaxed) - pooled_ns;

  const int64_t slack_ns = atomic_load_explicit(&account->slack_ns, memory_order_relaxed);
  const int64_t owed_ns = clock_ns - charged_ns - estimate_ns;
  int64_t weight_ns = estimate_ns;
  if (owed_ns > slack_ns)
    weight_ns += lesser(owed_ns - slack_ns, MOST_EXTRA_ESTIMATES * estimate_ns);
  else if (owed_ns < -slack_ns)
    weight_ns -= lesser(-owed_ns - slack_ns, estimate_ns);
  atomic_fetch_add_explicit(&account->charged_ns, weight_ns - pooled_ns, memory_order_relaxed);
  return weight_ns;
}

int64_t weight_overdue_ns(const struct account *account, int64_t clock_ns) {
  const int64_t overdue_ns = clock_ns -
                             atomic_load_explicit(&account->charged_ns, memory_order_relaxed) -
                             atomic_load_explicit(&account->slack_ns, memory_order_relaxed);
  return overdue_ns > 0 ? overdue_ns : 0;
}

void weight_forgive(struct account *account, int64_t clock_ns) {
  atomic_fetch_add_explicit(&account->charged_ns, weight_overdue_ns(account, clock_ns),
                            memory_order_relaxed);
}

void weight_settle(struct account *account, int64_t clock_ns) {
  const int64_t charged_ns = atomic_load_explicit(&account->charged_ns, memory_order_relaxed);
  if (account->pool != NULL && clock_ns < WEIGHT_BRIEF_NS)
    atomic_fetch_add_explicit(account->pool, clock_ns - charged_ns, memory_order_relaxed);
}
