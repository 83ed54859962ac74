// Removes the output folder and makes it again, as "make clean" does, and later does the same by a
// rename. The path can be written at the end, so a profiler must write its file there.
// expect: exit=0 hot=hot_folder_made_again:400
#include "host.h"

#include <sys/stat.h>

HOT void hot_folder_made_again(void) { burn_ms(200); }

// A checkpoint may come at any moment.
static void remove_folder(const char *path) {
  while (rmdir(path) != 0) {
    DIR *folder = opendir(path);
    const int fd = folder != NULL ? dirfd(folder) : -1;
    CHECK_SYS(fd >= 0);
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
      unlinkat(fd, entry->d_name, 0);
    closedir(folder);
  }
}

int main(void) {
  hot_folder_made_again();
  CHECK_SYS(rename("out", "old") == 0 && mkdir("out", 0777) == 0);
  hot_folder_made_again();
  usleep(400 * 1000); // so that nothing is left for a checkpoint to write
  remove_folder("old");
  remove_folder("out");
  CHECK_SYS(mkdir("out", 0777) == 0);
  say("done");
  return 0;
}
