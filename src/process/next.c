#include "process/next.h"

#define NEXT_NAME(name) #name,

static const char *const names[NEXT_COUNT] = {NEXT_FUNCTIONS(NEXT_NAME)};

/* Relaxed: every thread that resolves one stores the same value. */
static _Atomic(void *) addresses[NEXT_COUNT];

void *next_if_resolved(enum next_function function) {
  return atomic_load_explicit(&addresses[function], memory_order_relaxed);
}

void *next_find(enum next_function function) {
  void *address = next_if_resolved(function);
  if (address == NULL) {
    address = dlsym(RTLD_NEXT, names[function]);
    if (address == NULL) /* libc comes before us, so no call reaches a wrapper either */
      address = dlsym(RTLD_DEFAULT, names[function]);
    atomic_store_explicit(&addresses[function], address, memory_order_relaxed);
  }
  return address;
}

bool next_is_hidden_by_us(enum next_function function) {
  return dlsym(RTLD_DEFAULT, names[function]) != next_find(function);
}

void next_resolve_all(void) {
  for (int function = 0; function < NEXT_COUNT; function++)
    next_find((enum next_function)function);
}
