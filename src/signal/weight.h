/* Decides how many nanoseconds a sample stands for.
 *
 * A thread's timer runs on its tick-counted CPU clock, which advances by a whole tick whenever a
 * tick finds the thread running. A period for each expiry and overrun is then a fair estimate for
 * every piece of code, even in a thread that lives for less than a tick.
 *
 * The estimate is checked against the thread's exact clock. If the two differ by more than the
 * timer's phase can explain, the sample also takes the missing time, or is dropped. When a brief
 * thread ends, its time that no sample covered goes into a pool, and is added to the samples of the
 * next threads with the same start routine.
 *
 * With a perf clock, its samples stand for user time, a period each. The timer then fires on every
 * tick, and is a sample only if the thread's tick-counted kernel time has grown. That keeps short
 * system calls from being charged to the code that follows them. */
#ifndef CPUPROF_SIGNAL_WEIGHT_H
#define CPUPROF_SIGNAL_WEIGHT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* source/cpu/clocks.c sets these when it arms the thread. All accesses are relaxed: they order
 * nothing. */
struct account {
  _Atomic int64_t period_ns;
  _Atomic int64_t slack_ns;   /* how far the estimate may stray */
  _Atomic int64_t charged_ns; /* the reading of the exact clock that samples account for */
  _Atomic int64_t perf_period_ns;
  _Atomic int64_t kernel_ns;  /* the tick-counted kernel time that has been sampled */
  _Atomic int64_t surplus_ns; /* what perf has counted too much, as under a busy hypervisor */
  _Atomic int64_t backlog_ns; /* time not yet sampled when the perf clock started */
  uint8_t pool;               /* 0 for a thread whose start routine is not known */
  uint8_t user_ticks;         /* a count that wraps; the handler's own */
};

enum { WEIGHT_POOLS = 256 };
extern _Atomic int64_t weight_pools[WEIGHT_POOLS];

/* A thread takes part in its pool until it has used this much CPU time. */
#define WEIGHT_BRIEF_NS INT64_C(100000000)

/* A thread's exact CPU time; id 0 is the caller. -1 if the thread has ended. */
int64_t weight_clock_of_ns(int tid);

static inline int64_t weight_clock_ns(void) { return weight_clock_of_ns(0); }

enum cpu_clock_kind {
  CPU_CLOCK_TICKS = 0, /* user and kernel time, counted a whole tick at a time */
  CPU_CLOCK_USER_TICKS = 1,
  CPU_CLOCK_EXACT = 2,
};

/* The kernel's id for a clock of a thread of this process. */
static inline int cpu_clock_of(int tid, enum cpu_clock_kind kind) {
  enum { PER_THREAD = 4 };
  return (int)(~(unsigned)tid << 3 | PER_THREAD | kind);
}

/* The pool that the thread takes part in, or 0. */
static inline uint8_t weight_pool(const struct account *account) {
  return atomic_load_explicit(&account->charged_ns, memory_order_relaxed) < WEIGHT_BRIEF_NS
             ? account->pool
             : 0;
}

/* Charges a sample whose estimate is `estimate_ns`, and returns its weight, which may be 0. */
int64_t weight_charge_timer(struct account *account, int64_t estimate_ns, int64_t clock_ns);

/* Readies the account of thread `tid` for a perf clock that is about to start. */
void weight_begin_perf(struct account *account, int tid, int64_t period_ns);
/* For one that takes the place of another. Unless that has only just fired, it is `cut_short`. */
void weight_renew_perf(struct account *account, int64_t period_ns, bool is_cut_short);
/* As weight_charge_timer, for a thread with a perf clock: at its signal, and at the timer's. */
int64_t weight_charge_user(struct account *account);
int64_t weight_charge_kernel(struct account *account, int64_t kernel_ticks_ns, int64_t clock_ns);

/* Whether the timer's signal is worth charging. The exact clock is the dearest to read, so most
 * ticks in user mode are passed over. */
bool weight_tick_matters(struct account *account, int64_t kernel_ticks_ns);

/* A thread's tick-counted time in each mode. */
struct weight_ticks {
  int64_t user_ns, kernel_ns;
};
struct weight_ticks weight_read_ticks(int tid);

static inline int64_t weight_kernel_ticks_ns(int tid) { return weight_read_ticks(tid).kernel_ns; }

/* The time up to `clock_ns` that no sample has accounted for, beyond the slack; else 0. */
int64_t weight_overdue_ns(const struct account *account, int64_t clock_ns);

/* Leaves that time unsampled for good. Another thread may call this. */
void weight_forgive(struct account *account, int64_t clock_ns);

/* At a brief thread's end: moves the time that its samples did not cover into its pool. */
void weight_settle(struct account *account, int64_t clock_ns);

#endif
