#include "sampler/companions.h"

#include <stdbool.h>
#include <stddef.h>

/* A push (release) pairs with the load that begins a walk (acquire). */
static _Atomic(struct companion *) companions;

void companions_add(struct companion *companion) {
  if (atomic_exchange_explicit(&companion->is_added, true, memory_order_relaxed))
    return;
  companion->next = atomic_load_explicit(&companions, memory_order_relaxed);
  while (!atomic_compare_exchange_weak_explicit(&companions, &companion->next, companion,
                                                memory_order_release, memory_order_relaxed))
    continue;
}

void companions_suspend(void) {
  for (const struct companion *at = atomic_load_explicit(&companions, memory_order_acquire);
       at != NULL; at = at->next)
    at->suspend();
}

void companions_resume(void) {
  for (const struct companion *at = atomic_load_explicit(&companions, memory_order_acquire);
       at != NULL; at = at->next)
    at->resume();
}
