#include "signal/handler.h"

#include "signal/forward.h"
#include "signal/record.h"

const char signal_sources[SOURCE_COUNT] = {0};

static void on_cpu_timer(struct thread_slot *slot, int overruns, const ucontext_t *context) {
  const int64_t period_ns = atomic_load_explicit(&slot->account.period_ns, memory_order_relaxed);
  const int64_t weight_ns =
      weight_charge(&slot->account, period_ns * (1 + (int64_t)overruns), weight_clock_ns());
  if (weight_ns > 0)
    record_sample(slot, context, weight_ns);
}

void handler_on_sigprof(int signal, siginfo_t *info, void *context) {
  if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &signal_sources[SOURCE_CPU_TIMER]) {
    forward_sigprof(signal, info, context);
    return;
  }
  /* A signal may still arrive after its timer is gone. */
  struct thread_slot *slot = thread_slot_find(machine_tid());
  if (slot != NULL && atomic_load_explicit(&slot->timer, memory_order_relaxed) != 0)
    on_cpu_timer(slot, info->si_overrun, context);
}
