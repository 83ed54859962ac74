/* The least that a wrapper of the allocator can do: pass calls on. */
#include <dlfcn.h>
#include <stdlib.h>

static void *(*next_malloc)(size_t);
static void (*next_free)(void *);

void *malloc(size_t size) {
  if (next_malloc == NULL)
    next_malloc = dlsym(RTLD_NEXT, "malloc");
  return next_malloc(size);
}

void free(void *ptr) {
  if (next_free == NULL)
    next_free = dlsym(RTLD_NEXT, "free");
  next_free(ptr);
}
