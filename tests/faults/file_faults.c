#include "faults/file_faults.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/types.h>

static _Atomic long calls_left;
static const char *_Atomic chosen_call, *_Atomic failed_call;

void file_fault_at(const char *call, long nth) {
  chosen_call = call;
  calls_left = nth;
}

const char *file_fault_call(void) { return failed_call; }

static bool call_fails(const char *name) {
  if (chosen_call == NULL || strcmp(name, chosen_call) != 0 ||
      atomic_fetch_sub(&calls_left, 1) != 1)
    return false;
  failed_call = name;
  errno = EIO;
  return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
/* Declares the names that the linker's --wrap gives to each side, and opens the wrapper. */
#define WRAPPER(type, name, parameters)                                                            \
  type real_##name parameters __asm__("__real_" #name);                                            \
  type wrapped_##name parameters __asm__("__wrap_" #name);                                         \
  type wrapped_##name parameters

#define FAILING(type, name, parameters, arguments)                                                 \
  WRAPPER(type, name, parameters) { return call_fails(#name) ? -1 : real_##name arguments; }       \
  _Static_assert(1, "a semicolon follows")
// NOLINTEND(bugprone-macro-parentheses)

FAILING(ssize_t, read, (int fd, void *bytes, size_t size), (fd, bytes, size));
FAILING(ssize_t, pread, (int fd, void *bytes, size_t size, off_t at), (fd, bytes, size, at));
FAILING(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size));
FAILING(int, fstat, (int fd, struct stat *status), (fd, status));
FAILING(int, stat, (const char *path, struct stat *status), (path, status));
FAILING(int, fstatat, (int fd, const char *path, struct stat *status, int flags),
        (fd, path, status, flags));
FAILING(int, fchmod, (int fd, mode_t mode), (fd, mode));
FAILING(int, flock, (int fd, int operation), (fd, operation));
FAILING(ssize_t, readlink, (const char *path, char *text, size_t size), (path, text, size));
FAILING(int, renameat, (int fd, const char *from, int to_fd, const char *to),
        (fd, from, to_fd, to));
FAILING(int, renameat2, (int fd, const char *from, int to_fd, const char *to, unsigned flags),
        (fd, from, to_fd, to, flags));
FAILING(int, linkat, (int fd, const char *from, int to_fd, const char *to, int flags),
        (fd, from, to_fd, to, flags));

WRAPPER(int, openat, (int fd, const char *path, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return call_fails("openat") ? -1 : real_openat(fd, path, flags, mode);
}

WRAPPER(int, open, (const char *path, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return call_fails("open") ? -1 : real_open(path, flags, mode);
}

/* As in the kernel, the descriptor is gone even when the call fails. */
WRAPPER(int, close, (int fd)) {
  const int result = real_close(fd);
  return call_fails("close") ? -1 : result;
}
