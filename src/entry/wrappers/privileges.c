/* Wraps the calls that go wrong when a process has a thread that it does not know of. */
#include "base/export.h"
#include "process/next.h"
#include "process/own_thread.h"
#include "process/profiler.h"
#include "source/tree/join.h"

#include <errno.h>

/* libc's parameter names are reserved. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

static int alone(int (*call)(int, int), int first, int second) {
  const int saved_errno = errno;
  int result = call(first, second);
  if (result != 0 && (errno == EINVAL || errno == EUSERS) && profiler_is_held_here()) {
    errno = saved_errno;
    profiler_suspend_threads();
    result = call(first, second);
    profiler_resume_threads();
  }
  return result;
}

static int call_unshare(int flags, int unused) {
  (void)unused;
  return NEXT(unshare)(flags);
}

/* User, mount and time namespaces are refused to a process with more than one thread. */
EXPORT int unshare(int flags) { return alone(call_unshare, flags, 0); }
EXPORT int setns(int fd, int type) { return alone(NEXT(setns), fd, type); }

/* glibc repeats these in every thread, and aborts if one fails where another succeeded. That
 * happens once the host has changed its own capabilities, which are a thread's. Our threads then
 * start anew, with the caller's. */
// NOLINTBEGIN(bugprone-macro-parentheses): the lists come with theirs
#define WRAP_CHANGE_OF_IDS(name, parameters, arguments, real_uid)                                  \
  EXPORT int name parameters {                                                                     \
    join_hand_over(real_uid);                                                                      \
    const bool differ = profiler_is_held_here() && own_threads_differ_in_capabilities();           \
    if (differ)                                                                                    \
      profiler_suspend_threads();                                                                  \
    const int result = NEXT(name) arguments;                                                       \
    if (differ)                                                                                    \
      profiler_resume_threads();                                                                   \
    return result;                                                                                 \
  }

// NOLINTEND(bugprone-macro-parentheses)

WRAP_CHANGE_OF_IDS(setuid, (uid_t id), (id), id)
WRAP_CHANGE_OF_IDS(setgid, (gid_t id), (id), 0)
WRAP_CHANGE_OF_IDS(seteuid, (uid_t id), (id), 0)
WRAP_CHANGE_OF_IDS(setegid, (gid_t id), (id), 0)
WRAP_CHANGE_OF_IDS(setreuid, (uid_t real, uid_t effective), (real, effective), real)
WRAP_CHANGE_OF_IDS(setregid, (gid_t real, gid_t effective), (real, effective), 0)
WRAP_CHANGE_OF_IDS(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved),
                   real)
WRAP_CHANGE_OF_IDS(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved),
                   0)
WRAP_CHANGE_OF_IDS(setgroups, (size_t count, const gid_t *groups), (count, groups), 0)
WRAP_CHANGE_OF_IDS(initgroups, (const char *user, gid_t group), (user, group), 0)

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
