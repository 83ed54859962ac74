#include "support/allocation.h"

#include <stdatomic.h>
#include <stddef.h>

/* The names that the linker's --wrap gives to each side. */
void *real_alloc(size_t size) __asm__("__real_memory_alloc");
void *real_resize(void *block, size_t size) __asm__("__real_memory_resize");
void real_free(void *block) __asm__("__real_memory_free");
void *wrapped_alloc(size_t size) __asm__("__wrap_memory_alloc");
void *wrapped_resize(void *block, size_t size) __asm__("__wrap_memory_resize");
void wrapped_free(void *block) __asm__("__wrap_memory_free");

static _Atomic long calls_left, live_count;
static _Atomic bool failed;

void allocation_fail_nth(long nth) {
  failed = false;
  calls_left = nth;
}

bool allocation_failed(void) {
  calls_left = 0;
  return failed;
}

long allocation_live_count(void) { return live_count; }

static bool call_fails(void) {
  if (atomic_fetch_sub(&calls_left, 1) != 1)
    return false;
  failed = true;
  return true;
}

void *wrapped_alloc(size_t size) {
  void *block = call_fails() ? NULL : real_alloc(size);
  live_count += block != NULL;
  return block;
}

void *wrapped_resize(void *block, size_t size) {
  void *resized = call_fails() ? NULL : real_resize(block, size);
  live_count += block == NULL && resized != NULL;
  return resized;
}

void wrapped_free(void *block) {
  live_count -= block != NULL;
  real_free(block);
}
