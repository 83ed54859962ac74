/* jemalloc's own ways to free or resize a block, which may have come from malloc.
 *
 * Programs look for jemalloc by its functions. So mallocx, nallocx and mallctl have no wrapper, and
 * these four have a hidden version: the loader binds a program's references to it, but neither
 * dlsym nor the linker sees it. A weak reference does, so they also work without jemalloc. */
#include "entry/wrappers/heap/wrap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

EXPORT void hidden_dallocx(void *block, int flags);
EXPORT void hidden_sdallocx(void *block, size_t size, int flags);
EXPORT void *hidden_rallocx(void *block, size_t size, int flags);
EXPORT size_t hidden_xallocx(void *block, size_t size, size_t extra, int flags);

__asm__(".symver hidden_dallocx, dallocx@CPUPROF_0.1\n"
        ".symver hidden_sdallocx, sdallocx@CPUPROF_0.1\n"
        ".symver hidden_rallocx, rallocx@CPUPROF_0.1\n"
        ".symver hidden_xallocx, xallocx@CPUPROF_0.1");

enum function { DALLOCX, SDALLOCX, RALLOCX, XALLOCX, FUNCTIONS };

static const char *const names[FUNCTIONS] = {"dallocx", "sdallocx", "rallocx", "xallocx"};

/* Every thread that searches stores the same values, and then `is_found` (release). */
static _Atomic(void *) functions[FUNCTIONS];
static _Atomic bool is_found;

__attribute__((constructor)) static void functions_find(void) {
  wrap_search_begin();
  for (size_t i = 0; i < FUNCTIONS; i++)
    atomic_store_explicit(&functions[i], dlsym(RTLD_NEXT, names[i]), memory_order_relaxed);
  wrap_search_end();
  atomic_store_explicit(&is_found, true, memory_order_release);
}

static void *function_of(enum function function) {
  if (!atomic_load_explicit(&is_found, memory_order_acquire))
    functions_find();
  return atomic_load_explicit(&functions[function], memory_order_relaxed);
}

void hidden_dallocx(void *block, int flags) {
  struct heap_block sample;
  void (*const next)(void *, int) = function_of(DALLOCX);
  wrap_forget(block, &sample);
  if (next != NULL)
    next(block, flags);
  else
    free(block);
}

void hidden_sdallocx(void *block, size_t size, int flags) {
  struct heap_block sample;
  void (*const next)(void *, size_t, int) = function_of(SDALLOCX);
  wrap_forget(block, &sample);
  if (next != NULL)
    next(block, size, flags);
  else
    free(block);
}

void *hidden_rallocx(void *block, size_t size, int flags) {
  struct heap_block sample;
  void *(*const next)(void *, size_t, int) = function_of(RALLOCX);
  if (next == NULL)
    return flags == 0 ? realloc(block, size) : NULL;
  const bool was_sampled = wrap_forget(block, &sample);
  void *moved = next(block, size, flags);
  if (was_sampled && moved == NULL)
    heap_link.restore((uintptr_t)block, &sample);
  return countdown_count(moved, size, CALLER);
}

size_t hidden_xallocx(void *block, size_t size, size_t extra, int flags) {
  struct heap_block sample;
  size_t (*const next)(void *, size_t, size_t, int) = function_of(XALLOCX);
  const size_t before = malloc_usable_size(block);
  const size_t after = next != NULL ? next(block, size, extra, flags) : before;
  if (after != before) {
    wrap_forget(block, &sample);
    countdown_count(block, after, CALLER);
  }
  return after;
}
