/* Runs the sampling clocks of the threads in the table. All under threads_lock. */
#ifndef CPUPROF_SOURCE_CPU_CLOCKS_H
#define CPUPROF_SOURCE_CPU_CLOCKS_H

#include "signal/handler.h"
#include "source/host/threads.h"

#include <time.h>

/* Reads the limits that apply. Call it before a profile starts. */
void clocks_prepare(void);

/* Sets every thread's period; 0 stops all clocks. */
void clocks_set_period(int64_t period_ns);

/* Writes off the time that samples have yet to make up for, so that none of it lands in a profile
 * that starts now. */
void clocks_forgive(void);

/* Whether clocks run. May be called without the lock. */
bool clocks_are_running(void);

/* Starts a thread's clock if clocks run and the thread can take the signal. Its samples are to
 * account for its CPU time from the reading `since_ns` on. */
void clocks_arm(struct thread *thread, int64_t since_ns);
void clocks_disarm(struct thread *thread);

static inline bool clocks_is_armed(const struct thread *thread) {
  return atomic_load_explicit(&thread->slot.timer, memory_order_relaxed) != 0;
}

/* Whether a signal of ours would reach the thread's handler. */
bool clocks_can_signal(const struct thread *thread);

/* A stopped timer that signals the thread, within the share of the user's limit that we allow
 * ourselves. Returns the kernel's id or -errno. */
int clocks_create_timer(clockid_t clock, int tid, enum signal_cause cause);
void clocks_delete_timer(int timer);

/* Readies a single signal, unless the thread could not take it or the host might. *timer is the
 * kernel's id plus one, and is created if it is 0. Unlike a plain signal, a timer's does not
 * outlive exec. */
bool clocks_aim(const struct thread *thread, bool is_running, enum signal_cause cause, int *timer);
void clocks_fire(int timer);

/* Hands over the mapping of a perf event that is yet to be enabled. False if it is not wanted. */
bool clocks_add_perf(struct thread *thread, uintptr_t page, int64_t period_ns);
void clocks_suggest_perf(struct thread *thread, int64_t cpu_ns);

/* How many times a thread could not be given a timer, and the last errno value. */
uint64_t clocks_failures(int *last_error);

/* A child has none of its parent's timers. */
void clocks_reset(void);

#endif
