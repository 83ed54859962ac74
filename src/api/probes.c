#include "api/probes.h"

#include "collect/names.h"
#include "process/sampler.h"
#include "source/sampling.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

static const struct probe *const probes[PROBE_KINDS] = {&heap_probe, &block_probe,
                                                        &threadcreate_probe};

/* Set at load. */
static int attach_results[PROBE_KINDS];
static struct error attach_errors[PROBE_KINDS];

/* Relaxed: the sampler's own lock orders what matters. */
static _Atomic uint64_t rates[PROBE_KINDS];
static _Atomic bool holds_sampler;

const struct probe *probe_of(enum probe_kind kind) { return probes[kind]; }

uint64_t probes_rate(enum probe_kind kind) {
  return atomic_load_explicit(&rates[kind], memory_order_relaxed);
}

static void before_fork(void) {
  for (size_t kind = 0; kind < PROBE_KINDS; kind++) {
    lock_acquire(&probes[kind]->sites->lock);
    if (probes[kind]->before_fork != NULL)
      probes[kind]->before_fork();
  }
}

static void after_fork(bool in_child) {
  for (size_t kind = PROBE_KINDS; kind-- > 0;) {
    probes[kind]->after_fork(in_child);
    lock_release(&probes[kind]->sites->lock);
  }
}

static void attach_once(void) {
  for (size_t kind = 0; kind < PROBE_KINDS; kind++)
    attach_results[kind] = probes[kind]->attach(&attach_errors[kind]);
  dlerror(); /* the host must not find our failed look-ups there */
  sampler_add_fork_locks(before_fork, after_fork);
}

void probes_attach(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  sampler_init();
  pthread_once(&once, attach_once);
}

int probes_check(enum probe_kind kind, struct error *error) {
  probes_attach();
  if (attach_results[kind] < 0 && error != NULL)
    *error = attach_errors[kind];
  return attach_results[kind];
}

static void begin_nothing(void *argument) { (void)argument; }

static void hold_in_child(void) { sampler_hold_in_child(begin_nothing); }

static void observe(void *argument) {
  static struct engine_observer observer = {.after_fork = hold_in_child};
  (void)argument;
  names_begin();
  engine_observe(&observer);
}

int probes_hold_for_good(struct error *error) {
  const int result = sampler_hold(error);
  if (result < 0)
    return result;
  if (atomic_exchange_explicit(&holds_sampler, true, memory_order_relaxed))
    sampler_release();
  else
    collector_call(observe, NULL);
  return 0;
}

int probes_set_rate(enum probe_kind kind, uint64_t rate, struct error *error) {
  int result = probes_check(kind, error);
  if (result == 0 && rate != 0)
    result = probes_hold_for_good(error);
  if (result == 0 && probes[kind]->set_rate(rate) < 0)
    result = error_no_memory(error);
  if (result == 0)
    atomic_store_explicit(&rates[kind], rate, memory_order_relaxed);
  return result;
}

struct request {
  enum probe_kind kind;
  unsigned flags;
};

static int make_unnamed(void *argument, struct profile **out, struct error *error) {
  const struct request *request = argument;
  return probes[request->kind]->snapshot(request->flags, out, error);
}

int probes_copy(enum probe_kind kind, unsigned flags, struct profile **out, struct error *error) {
  return recording_make_named(make_unnamed, &(struct request){kind, flags}, out, error);
}

int probes_snapshot(enum probe_kind kind, unsigned flags, struct recording_draft *out,
                    struct error *error) {
  const int result = probes_check(kind, error);
  return result < 0 ? result
                    : recording_make(make_unnamed, &(struct request){kind, flags}, out, error);
}
