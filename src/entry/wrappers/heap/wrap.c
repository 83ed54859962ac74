#include "entry/wrappers/heap/wrap.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

struct heap_link heap_link = {.is_reached = wrap_is_reached};
EXPORT extern struct heap_link HEAP_LINK __attribute__((alias("heap_link")));

__thread struct countdown countdown __attribute__((tls_model("initial-exec")));

static void free_first(void *block) {
  if (block != NULL && allocator_find())
    allocator.free(block);
}

struct allocator allocator = {.free = free_first};
static void (*next_finalize)(void *);

#define FIND(name) (allocator.name = (__typeof__(allocator.name))dlsym(RTLD_NEXT, #name))

/* Looks up the real allocator. It needs no lock, as creating a second thread allocates first.
 * glibc's dlsym allocates only to report a failure, and copes when it cannot. */
bool allocator_find(void) {
  static volatile enum { UNKNOWN, SEARCHING, FOUND } state;
  if (state == UNKNOWN) {
    state = SEARCHING;
    FIND(free);
    FIND(malloc);
    FIND(calloc);
    FIND(realloc);
    FIND(posix_memalign);
    FIND(aligned_alloc);
    FIND(memalign);
    FIND(valloc);
    FIND(pvalloc);
    next_finalize = (void (*)(void *))dlsym(RTLD_NEXT, "__cxa_finalize");
    state = FOUND;
  }
  if (state != FOUND)
    errno = ENOMEM;
  return state == FOUND;
}

static void countdown_restart(uint64_t rate) {
  countdown.rate = rate;
  if (rate > 1)
    countdown.bytes = heap_link.draw_gap(rate);
  else
    countdown.bytes = rate == 0 ? UINT64_MAX : 0;
}

void *countdown_finish(void *block, size_t size, const void *caller) {
  const uint64_t rate = atomic_load_explicit(&heap_link.rate, memory_order_acquire);
  if (rate != countdown.rate)
    countdown_restart(rate);
  if (size < countdown.bytes) {
    countdown.bytes -= size;
    return block;
  }
  countdown_restart(rate);
  if (block != NULL && rate != 0 && countdown.search_depth == 0)
    heap_link.record((uintptr_t)block, size, rate, caller);
  return block;
}

void *wrap_malloc_due(size_t size, const void *caller) {
  return allocator_find() ? countdown_finish(allocator.malloc(size), size, caller) : NULL;
}

void wrap_free_filtered(void *block) {
  struct heap_block sample;
  heap_link.forget((uintptr_t)block, &sample);
  allocator.free(block);
}

/* Calls malloc to see whether the call arrives here. Its address proves nothing: that may be a stub
 * in the program, or belong to another wrapper that passes calls on to us. */
bool wrap_is_reached(void) {
  void *(*volatile const program_malloc)(size_t) = malloc;
  void (*volatile const program_free)(void *) = free;
  const uint64_t other_rate = ~atomic_load_explicit(&heap_link.rate, memory_order_relaxed);
  countdown.rate = other_rate;
  countdown.search_depth++;
  program_free(program_malloc(1));
  countdown.search_depth--;
  return countdown.rate != other_rate;
}

/* Only passes the call on. source/heap/deep_binding.c knows a library that was opened with
 * RTLD_DEEPBIND by its not being bound to this function. */
EXPORT void __cxa_finalize(void *module);
void __cxa_finalize(void *module) {
  if (allocator_find())
    next_finalize(module);
}

void wrap_search_begin(void) {
  allocator_find();
  countdown.search_depth++;
}

void wrap_search_end(void) {
  while (dlerror() != NULL) /* the second call frees the message */
    continue;
  countdown.search_depth--;
}
