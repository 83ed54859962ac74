#include "signal/handler.h"

#include "base/bulky.h"
#include "signal/code_map.h"
#include "signal/forward.h"
#include "signal/mode.h"
#include "signal/notice.h"
#include "signal/other_stack.h"
#include "signal/perf_event.h"
#include "signal/record.h"

const char signal_causes[CAUSE_COUNT] = {0};

__attribute__((noinline)) static void ask_for_perf(struct thread_slot *slot) {
  if (atomic_load_explicit(&perf_events.own_period_ns, memory_order_relaxed) != 0) {
    perf_event_take(slot);
  } else if (!atomic_exchange_explicit(&slot->wants_perf, true, memory_order_relaxed)) {
    atomic_store_explicit(&recorder.perf_is_wanted, true, memory_order_relaxed);
    record_wake_collector();
  }
}

/* The collector is not woken for a new period: that can wait for its next pass. */
static int64_t weigh_perf(struct thread_slot *slot) {
  const int64_t weight_ns = weight_charge_user(&slot->account);
  pace_count(&slot->pace);
  if (LIKELY(!pace_is_due(&slot->pace) || !perf_event_is_given(slot)))
    return weight_ns;
  if (atomic_load_explicit(&perf_events.own_period_ns, memory_order_relaxed) != 0)
    perf_event_take(slot);
  else
    atomic_store_explicit(&recorder.perf_is_wanted, true, memory_order_relaxed);
  return weight_ns;
}

static int64_t weigh_timer(struct thread_slot *slot, int overruns) {
  struct account *account = &slot->account;
  if (perf_event_is_given(slot)) {
    const int64_t kernel_ns = weight_kernel_ticks_ns(0);
    return weight_tick_matters(account, kernel_ns)
               ? weight_charge_kernel(account, kernel_ns, weight_clock_ns())
               : 0;
  }
  const int64_t clock_ns = weight_clock_ns();
  const int64_t period_ns = atomic_load_explicit(&account->period_ns, memory_order_relaxed);
  const int64_t weight_ns =
      weight_charge_timer(account, period_ns * (1 + (int64_t)overruns), clock_ns);
  if (clock_ns >= PERF_WORTHY_NS &&
      atomic_load_explicit(&recorder.offers_perf, memory_order_relaxed))
    ask_for_perf(slot);
  return weight_ns;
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

enum signal_cause handler_cause_of(const siginfo_t *info) {
  if (info->si_code == POLL_IN && perf_event_is_ours(info->si_fd))
    return CAUSE_PERF;
  const uintptr_t index = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)signal_causes;
  return info->si_code == SI_TIMER && index < CAUSE_COUNT ? (enum signal_cause)index : CAUSE_COUNT;
}

__attribute__((noinline)) static void take_sample(struct thread_slot *slot, const siginfo_t *info,
                                                  const ucontext_t *context) {
  const enum signal_cause cause = handler_cause_of(info);
  int64_t weight_ns = 0;
  enum record_kind kind = RECORD_CPU;
  bool is_kernel = false;
  if (cause == CAUSE_DUMP) {
    kind = RECORD_ANSWER;
  } else if (cause == CAUSE_WALL) {
    weight_ns = weigh_wall(slot, context);
    kind = wall_kind(slot);
  } else if (atomic_load_explicit(&slot->timer, memory_order_relaxed) != 0) {
    const bool had_perf = perf_event_is_given(slot);
    weight_ns = cause == CAUSE_PERF ? weigh_perf(slot) : weigh_timer(slot, info->si_overrun);
    is_kernel = cause != CAUSE_PERF && weight_ns > 0 &&
                (had_perf || mode_is_kernel(&slot->mode, context, weight_ns));
  }
  if (weight_ns > 0 || kind == RECORD_ANSWER)
    record_sample(slot, context, weight_ns, kind, is_kernel ? RECORD_IN_KERNEL : 0);
  if (UNLIKELY(atomic_load_explicit(&recorder.has_notices, memory_order_relaxed)))
    notices_send();
}

static void run_sample(void *slot, const void *info, const void *context) {
  take_sample(slot, info, context);
}

/* Whether the kernel's frame has all but filled an alternate stack of the host's. That happens in a
 * thread that was found from outside, whose stack we have had no chance to look at. */
static bool is_cramped(const struct thread_slot *slot, const ucontext_t *context) {
  const uintptr_t low = (uintptr_t)context->uc_stack.ss_sp;
  return (uintptr_t)context - low < 2 * (uintptr_t)HANDLER_STACK_BYTES &&
         low + context->uc_stack.ss_size != slot->signal_stack_top;
}

static void run_drain(void *slot, const void *info, const void *context) {
  (void)slot, (void)info, (void)context;
  atomic_load_explicit(&recorder.drain, memory_order_relaxed)();
}

/* Without a collector, a thread that has thread-local data empties the ring, on a larger stack. */
__attribute__((noinline)) static void drain_ring(struct thread_slot *slot) {
  static _Alignas(16) char stack[64 << 10] BULKY;
  if (slot->profiler_depth == NULL ||
      atomic_exchange_explicit(&recorder.is_draining, true, memory_order_acquire))
    return;
  atomic_store_explicit(&recorder.is_filling, false, memory_order_relaxed);
  other_stack_call(slot, NULL, NULL, run_drain, (uintptr_t)(stack + sizeof stack));
  atomic_store_explicit(&recorder.is_draining, false, memory_order_release);
}

void handler_on_sigprof(int signal, siginfo_t *info, void *context) {
  if (handler_cause_of(info) == CAUSE_COUNT) {
    forward_sigprof(signal, info, context);
    return;
  }
  /* Learn the trampoline's address, unless the context's place shows a handler chained to ours. */
  if (MACHINE_HAS_LR && (char *)__builtin_dwarf_cfa() + MACHINE_SIGNAL_CONTEXT == context)
    atomic_store_explicit(&code_map.signal_return,
                          machine_strip_signature((uintptr_t)__builtin_return_address(0)),
                          memory_order_relaxed);
  struct thread_slot *slot = thread_slot_of_handler(context);
  if (slot == NULL) /* a signal may still arrive after its thread's slot is gone */
    return;
  if (UNLIKELY(is_cramped(slot, context)))
    other_stack_call(slot, info, context, run_sample, slot->signal_stack_top);
  else
    take_sample(slot, info, context);
  if (UNLIKELY(atomic_load_explicit(&recorder.drain, memory_order_relaxed) != NULL) &&
      atomic_load_explicit(&recorder.is_filling, memory_order_relaxed))
    drain_ring(slot);
}
