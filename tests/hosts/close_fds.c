// Closes every descriptor above 2, reuses the numbers for its own files, works, and checks them.
// A spawned copy does the same and exits with its files open, so damage done at exit shows too.
// A profiler and its unwinder must never read, write or close a number that they no longer own.
// expect: exit=0 hot=hot_close_fds:500 child=hot_close_fds_child:500
#include "old_libc.h"

#include <spawn.h>
#include <sys/stat.h>

enum { FIRST_FD = 3, FILES = 32, OFFSET = 5 };

static const char content[] = "These bytes belong to the program.\n";

HOT void hot_close_fds(long ms) { burn_ms(ms); }

HOT void hot_close_fds_child(long ms) { burn_ms(ms); }

static const char *file_name(const char *dir, int index) {
  static char name[64];
  snprintf(name, sizeof name, "%s/%d", dir, index);
  return name;
}

static void check_content(int fd, int index, const char *when) {
  char bytes[2 * sizeof content];
  struct stat info;
  CHECK(fstat(fd, &info) == 0 && S_ISREG(info.st_mode), "file %d was closed or replaced %s", index,
        when);
  CHECK(pread(fd, bytes, sizeof bytes, 0) == sizeof content &&
            memcmp(bytes, content, sizeof content) == 0,
        "file %d was changed %s and has %ld bytes, not %zu", index, when, (long)info.st_size,
        sizeof content);
}

static void reuse_descriptors(const char *dir, void (*work)(long)) {
  work(100);
  close_from(FIRST_FD); // close_range, where the kernel has it
  for (int i = 0; i < FILES; i++) {
    int fd = open(file_name(dir, i), O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(fd == FIRST_FD + i, "open gave descriptor %d, not %d", fd, FIRST_FD + i);
    CHECK_SYS(write(fd, content, sizeof content) == sizeof content);
    CHECK_SYS(lseek(fd, OFFSET, SEEK_SET) == OFFSET);
  }
  work(400);
  for (int i = 0; i < FILES; i++) {
    check_content(FIRST_FD + i, i, "during the work");
    CHECK(lseek(FIRST_FD + i, 0, SEEK_CUR) == OFFSET, "the offset of file %d moved", i);
  }
}

int main(int argc, char **argv) {
  if (argc > 1) {
    reuse_descriptors(argv[1], hot_close_fds_child);
    return 0;
  }
  char dir[] = "close_fds.XXXXXX";
  char *args[] = {self_path(), dir, NULL};
  pid_t child;
  CHECK_SYS(mkdtemp(dir) != NULL);
  CHECK(posix_spawn(&child, args[0], NULL, NULL, args, environ) == 0, "posix_spawn failed");
  expect_child(child, 0);
  for (int i = 0; i < FILES; i++) {
    int fd = open(file_name(dir, i), O_RDONLY);
    check_content(fd, i, "at exit");
    close(fd);
  }
  reuse_descriptors(dir, hot_close_fds);
  for (int i = 0; i < FILES; i++)
    CHECK_SYS(unlink(file_name(dir, i)) == 0);
  CHECK_SYS(rmdir(dir) == 0);
  say("files intact");
  return 0;
}
