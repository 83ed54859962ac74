/* What glibc 2.28 and the headers of Linux 4.18 lack. The functions choose at run time, so a
 * library that was built on an old system uses a new one's own. */
#ifndef CPUPROF_COMPAT_LIBC_H
#define CPUPROF_COMPAT_LIBC_H

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These numbers are the same on x86-64 and aarch64. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif

/* pthread_cond_clockwait and its family. What libc lacks is not wrapped, lest a host find it. */
#define COMPAT_HAS_CLOCK_WAITS __GLIBC_PREREQ(2, 30)
#define COMPAT_HAS_CLOCK_JOIN __GLIBC_PREREQ(2, 31)

#if !__GLIBC_PREREQ(2, 34)
int execveat(int fd, const char *path, char *const arguments[], char *const environment[],
             int flags);
#endif

#if !__GLIBC_PREREQ(2, 35)
struct dl_find_object {
  unsigned long long dlfo_flags;
  void *dlfo_map_start, *dlfo_map_end;
  struct link_map *dlfo_link_map;
  void *dlfo_eh_frame;
  unsigned long long reserved[7];
};
#endif

/* The size of the kernel's signal frame on this processor. */
size_t compat_signal_frame_bytes(void);

/* Whether a thread with these attributes starts with a signal mask of their own. */
bool compat_attributes_have_mask(const pthread_attr_t *attributes);

/* Whether close_range is safe to try. A seccomp filter that is older than a call may kill for it.
 */
bool compat_kernel_knows_close_range(void);

/* Gives the calling thread a descriptor table of its own, with only the numbers below `first`.
 * False, with nothing changed, if the system allows no way to. */
bool compat_leave_descriptors(int first);

/* glibc's count of threads, or NULL. It asks the loader, and may read libpthread's file. */
_Atomic unsigned *compat_find_thread_count(void);

#endif
