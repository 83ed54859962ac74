/* heap_plugin_host now|lazy|plain|apart [close]: opens ./plugin.so with RTLD_DEEPBIND, without it
 * or in another namespace. It gives the plugin blocks to free, unless OWN_BLOCKS is set. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void *blocks[4];

static void site_host(void) {
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
    blocks[i] = malloc(5000);
}

int main(int argc, char **argv) {
  const int when = strcmp(argv[1], "lazy") == 0 ? RTLD_LAZY : RTLD_NOW;
  const int depth = strcmp(argv[1], "plain") == 0 ? 0 : RTLD_DEEPBIND;
  void *plugin = strcmp(argv[1], "apart") == 0 ? dlmopen(LM_ID_NEWLM, "./plugin.so", when)
                                               : dlopen("./plugin.so", when | depth);
  if (plugin == NULL)
    return 1;
  if (getenv("OWN_BLOCKS") == NULL)
    site_host();
  ((void (*)(void **))dlsym(plugin, "site_plugin"))(blocks);
  return argc > 2 ? dlclose(plugin) : 0;
}
