// A plugin that frees its host's blocks in every way, and leaks three of its own.
#include <cstdlib>

static void *volatile kept[3];
static void (*volatile release)(void *) = free;

__attribute__((constructor)) static void site_constructor() { kept[0] = malloc(100); }

extern "C" void site_plugin(void **blocks) {
  kept[1] = calloc(1, 1000);
  kept[2] = new char[10000];
  free(blocks[0]);
  release(blocks[1]);
  free(realloc(blocks[2], 1));
  operator delete(blocks[3]);
}
