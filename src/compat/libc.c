#include "compat/libc.h"

#include "base/syscall.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#if !__GLIBC_PREREQ(2, 32)
int pthread_attr_getsigmask_np(const pthread_attr_t *attributes, sigset_t *mask);
#endif
#pragma weak pthread_attr_getsigmask_np

bool compat_attributes_have_mask(const pthread_attr_t *attributes) {
  sigset_t mask;
  return attributes != NULL && pthread_attr_getsigmask_np != NULL &&
         pthread_attr_getsigmask_np(attributes, &mask) == 0;
}

/* Before Linux 5.14, x86-64 does not state the size. Most of a frame is the processor's state. */
static size_t measure_signal_frame(void) {
  enum { STATED_SIZE = 51, STATE_LEAF = 0xd, REST_OF_FRAME = 1024, LEAST_BYTES = 2048 };
  size_t bytes = getauxval(STATED_SIZE);
#if defined(__x86_64__)
  unsigned unused, state_bytes;
  if (bytes == 0 && __get_cpuid_count(STATE_LEAF, 0, &unused, &state_bytes, &unused, &unused))
    bytes = state_bytes + REST_OF_FRAME;
#endif
  return bytes > LEAST_BYTES ? bytes : LEAST_BYTES;
}

size_t compat_signal_frame_bytes(void) {
  static size_t known; /* cpuid is slow in a virtual machine */
  if (__atomic_load_n(&known, __ATOMIC_RELAXED) == 0)
    __atomic_store_n(&known, measure_signal_frame(), __ATOMIC_RELAXED);
  return __atomic_load_n(&known, __ATOMIC_RELAXED);
}

bool compat_kernel_knows_close_range(void) {
  struct utsname system;
  char *dot;
  if (uname(&system) != 0)
    return false;
  const long major = strtol(system.release, &dot, 10);
  return major > 5 || (major == 5 && *dot == '.' && strtol(dot + 1, NULL, 10) >= 9);
}

static bool leave_by_range(int first) {
  enum { RANGE_UNSHARE = 1 << 1 };
  return machine_syscall(SYS_close_range, first, ~0U, RANGE_UNSHARE, 0) == 0;
}

/* Copies the table and then empties the copy. The host's record locks belong to its own table, and
 * stay. Number `first` is closed at once, to make room for the list in a table that is full. */
static bool leave_by_copy(int first) {
  static const char list[] = "/proc/thread-self/fd";
  _Alignas(struct dirent64) char entries[2048] = {0};
  if (access(list, F_OK) != 0 || machine_syscall(SYS_unshare, CLONE_FILES, 0, 0, 0) != 0)
    return false;
  machine_syscall(SYS_close, first, 0, 0, 0);
  const long folder = machine_syscall(SYS_openat, AT_FDCWD, (long)list, O_RDONLY | O_CLOEXEC, 0);
  long size;
  while ((size = machine_syscall(SYS_getdents64, folder, (long)entries, sizeof entries, 0)) > 0)
    for (long at = 0; at < size; at += ((const struct dirent64 *)(entries + at))->d_reclen) {
      const long fd = strtol(entries + at + offsetof(struct dirent64, d_name), NULL, 10);
      if (fd > first && fd != folder)
        machine_syscall(SYS_close, fd, 0, 0, 0);
    }
  /* Only root may read the list of a process that has changed its user. */
  const long end = folder < 0 ? sysconf(_SC_OPEN_MAX) : 0;
  for (long fd = first; fd < end; fd++)
    machine_syscall(SYS_close, fd, 0, 0, 0);
  machine_syscall(SYS_close, folder, 0, 0, 0);
  return true;
}

/* An old kernel may have close_range from its vendor, and a container may refuse either call. */
bool compat_leave_descriptors(int first) {
  if (compat_kernel_knows_close_range())
    return leave_by_range(first) || leave_by_copy(first);
  return leave_by_copy(first) || leave_by_range(first);
}
