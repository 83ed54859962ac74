// For hosts that need something that came with glibc 2.34. Each is what a program did before that.
#ifndef OLD_LIBC_H
#define OLD_LIBC_H

#include "host.h"

#include <sys/auxv.h>
#include <sys/syscall.h>

// AT_MINSIGSTKSZ, which old headers lack.
enum { AUXV_SIGNAL_FRAME = 51 };

#if __GLIBC_PREREQ(2, 34)

static inline size_t signal_frame_size(void) { return (size_t)sysconf(_SC_MINSIGSTKSZ); }
static inline void close_from(int first) { closefrom(first); }
static inline pid_t fork_without_hooks(void) { return _Fork(); }

#else

// Where the kernel does not say, the traditional size of a whole stack holds a frame.
static inline size_t signal_frame_size(void) {
  const size_t stated = getauxval(AUXV_SIGNAL_FRAME);
  return stated != 0 ? stated : SIGSTKSZ;
}

static inline void close_from(int first) {
  DIR *dir = opendir("/proc/self/fd");
  CHECK_SYS(dir != NULL);
  for (struct dirent *entry; (entry = readdir(dir)) != NULL;) {
    const long fd = strtol(entry->d_name, NULL, 10);
    if (entry->d_name[0] != '.' && fd >= first && fd != dirfd(dir))
      close((int)fd);
  }
  closedir(dir);
}

static inline pid_t fork_without_hooks(void) {
  return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

#endif
#endif
