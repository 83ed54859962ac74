#include "signal/handler.h"

#include "signal/code_map.h"
#include "signal/forward.h"
#include "signal/record.h"

const char signal_sources[SOURCE_COUNT] = {0};

static void ask_for_perf(struct thread_slot *slot, int64_t clock_ns) {
  if (clock_ns < PERF_WORTHY_NS ||
      !atomic_load_explicit(&recorder.offers_perf, memory_order_relaxed) ||
      atomic_exchange_explicit(&slot->wants_perf, true, memory_order_relaxed))
    return;
  atomic_store_explicit(&recorder.perf_is_wanted, true, memory_order_relaxed);
  record_wake_collector();
}

static int64_t weigh_timer(struct thread_slot *slot, int overruns) {
  struct account *account = &slot->account;
  if (atomic_load_explicit(&slot->perf_page, memory_order_relaxed) != 0)
    return weight_charge_kernel(account);
  const int64_t clock_ns = weight_clock_ns();
  ask_for_perf(slot, clock_ns);
  const int64_t period_ns = atomic_load_explicit(&account->period_ns, memory_order_relaxed);
  return weight_charge_timer(account, period_ns * (1 + (int64_t)overruns), clock_ns);
}

static int64_t weigh_wall(struct thread_slot *slot, const ucontext_t *context) {
  atomic_store_explicit(&slot->wall.sp, machine_register(context, MACHINE_SP),
                        memory_order_relaxed);
  atomic_store_explicit(&slot->wall.fp, machine_register(context, MACHINE_FP),
                        memory_order_relaxed);
  atomic_store_explicit(&slot->wall.clock_ns, weight_clock_ns(), memory_order_relaxed);
  return atomic_exchange_explicit(&slot->wall.weight_ns, 0, memory_order_relaxed);
}

static enum record_kind wall_kind(const struct thread_slot *slot) {
  return atomic_load_explicit(&slot->wall.is_running, memory_order_relaxed) ? RECORD_RUNNING
                                                                            : RECORD_WAITING;
}

enum signal_source handler_source_of(const siginfo_t *info) {
  if (info->si_code == POLL_IN && info->si_fd == PERF_DESCRIPTOR)
    return SOURCE_PERF;
  const uintptr_t index = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)signal_sources;
  return info->si_code == SI_TIMER && index < SOURCE_COUNT ? (enum signal_source)index
                                                           : SOURCE_COUNT;
}

void handler_on_sigprof(int signal, siginfo_t *info, void *context) {
  const enum signal_source source = handler_source_of(info);
  if (source == SOURCE_COUNT) {
    forward_sigprof(signal, info, context);
    return;
  }
  /* Where the context lies shows that the kernel called us, and no handler that chains to ours. */
  if (MACHINE_HAS_LR && (char *)__builtin_dwarf_cfa() + MACHINE_SIGNAL_CONTEXT == context)
    atomic_store_explicit(&code_map.signal_return,
                          machine_strip_signature((uintptr_t)__builtin_return_address(0)),
                          memory_order_relaxed);
  /* A signal may still arrive after its clock, or its thread's slot, is gone. */
  struct thread_slot *slot = thread_slot_of_handler(context);
  if (slot == NULL)
    return;
  int64_t weight_ns = 0;
  enum record_kind kind = RECORD_CPU;
  if (source == SOURCE_DUMP) {
    kind = RECORD_ANSWER;
  } else if (source == SOURCE_WALL) {
    weight_ns = weigh_wall(slot, context);
    kind = wall_kind(slot);
  } else if (atomic_load_explicit(&slot->timer, memory_order_relaxed) != 0) {
    weight_ns = source == SOURCE_PERF ? weight_charge_user(&slot->account)
                                      : weigh_timer(slot, info->si_overrun);
  }
  if (weight_ns > 0 || kind == RECORD_ANSWER)
    record_sample(slot, context, weight_ns, kind);
}
