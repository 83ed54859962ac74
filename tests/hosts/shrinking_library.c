// Cuts its plugin's file short, so that the unwind tables are gone but the code is not, and runs on
// in that code. A profiler that reads the tables must not take SIGBUS there.
// expect: exit=0
#include "plugin.h"

#ifdef PLUGIN
// It calls nothing, as its data is lost too.
void spin_in_plugin(long steps) { spin(steps); }
#else

#include <link.h>

// The unwind tables are sought in the module that is loaded at `start`.
struct search {
  uintptr_t start;
  off_t offset;
};

static int find_tables(struct dl_phdr_info *module, size_t size, void *context) {
  struct search *search = context;
  (void)size;
  for (int i = 0; module->dlpi_addr == search->start && i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME) {
      search->offset = (off_t)module->dlpi_phdr[i].p_offset;
      return 1;
    }
  return 0;
}

int main(void) {
  char from[PATH_MAX + 16], path[64];
  snprintf(from, sizeof from, "%s.so", self_path());
  const int original = open(from, O_RDONLY);
  const int copy = memfd_create("plugin", 0);
  char bytes[4096];
  for (ssize_t size; (size = read(original, bytes, sizeof bytes)) > 0;)
    CHECK_SYS(write(copy, bytes, (size_t)size) == size);
  snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
  void (*spin_there)(long) = find_symbol(open_library(path), "spin_in_plugin");
  Dl_info plugin;
  CHECK(dladdr(spin_there, &plugin) != 0, "the loader does not know the plugin");
  struct search search = {.start = (uintptr_t)plugin.dli_fbase};
  CHECK(dl_iterate_phdr(find_tables, &search) == 1, "the plugin has no unwind tables");
  const off_t tables = search.offset & -getpagesize();
  if (tables <= (char *)spin_there - (char *)plugin.dli_fbase)
    skip_host("the tables share a page with the code");
  CHECK_SYS(ftruncate(copy, tables) == 0);
  FOR_CPU_MS(200) { spin_there(1000000); }
  say("survived");
  _exit(0); // The plugin's destructors are gone.
}
#endif
