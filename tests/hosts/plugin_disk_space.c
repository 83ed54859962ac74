// Mounts a disk in a new mount namespace, with room for one plugin. It writes, runs, unloads and
// deletes eight, and unmounts the disk. A profiler must keep none open, and still name them all.
// expect: exit=0 hot=hot_plugin:320
// build: -Wl,--build-id
#include "builds.h"
#include "root.h"

#ifdef PLUGIN

const char padding[2000000] = {1};

HOT void hot_plugin(void) { burn_ms(40); }

#else

#include <sys/mount.h>

int main(int argc, char **argv) {
  const long builds = argc > 1 ? strtol(argv[1], NULL, 10) : 8;
  skip_unless(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
  CHECK_SYS(mkdir("disk", 0700) == 0 && mount("none", "disk", "tmpfs", 0, "size=3m") == 0);
  for (int i = 0; i < builds; i++) {
    write_build("disk/plugin.so", i);
    void *plugin = open_library("disk/plugin.so");
    ((void (*)(void))find_symbol(plugin, "hot_plugin"))();
    CHECK_SYS(dlclose(plugin) == 0 && unlink("disk/plugin.so") == 0);
  }
  CHECK_SYS(umount("disk") == 0 && rmdir("disk") == 0);
  say("done");
  return 0;
}

#endif
