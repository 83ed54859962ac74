#include "source/tree/foreign.h"

#include "base/environment.h"
#include "base/starts_with.h"
#include "base/syscall.h"
#include "elf/program.h"
#include "signal/member.h"
#include "source/tree/join.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { PATH_BYTES = 512 }; /* a longer path is not looked at */

static long open_in_path(const char *name) {
  char path[PATH_BYTES];
  const size_t name_size = strlen(name) + 1;
  for (const char *at = environment_text("PATH") ?: "/bin:/usr/bin";; at++) {
    const size_t length = strcspn(at, ":");
    if (length + 1 + name_size <= sizeof path) {
      memcpy(path, at, length);
      path[length] = '/';
      memcpy(path + length + (length > 0), name, name_size);
      const long fd = program_open(AT_FDCWD, path);
      if (fd >= 0)
        return fd;
    }
    at += length;
    if (*at == '\0')
      return -ENOENT;
  }
}

static bool has_preload(char *const *environment) {
  for (; environment != NULL && *environment != NULL; environment++)
    if (starts_with(*environment, "LD_PRELOAD="))
      return strstr(*environment, "libcpuprof") != NULL;
  return false;
}

static bool is_wanted(void) {
  return member_round() != 0 &&
         (join_channel_for(KIND_CPU) != NULL || join_channel_for(KIND_WALL) != NULL);
}

/* A path that cannot be opened is most often one that a shell is trying in vain. */
static bool will_not_join(long fd, char *const *environment) {
  return fd >= 0 && (program_is_foreign(fd) || !has_preload(environment));
}

void foreign_note_exec(int folder, const char *path, bool searches, char *const *environment) {
  if (!is_wanted())
    return;
  long fd = searches && strchr(path, '/') == NULL ? open_in_path(path) : program_open(folder, path);
  if (path == NULL || (fd == -ENOENT && path[0] == '\0'))
    fd = machine_syscall(SYS_fcntl, folder, F_DUPFD_CLOEXEC, 0, 0);
  if (will_not_join(fd, environment) && (path == NULL || !program_is_glibcs_loader(path)))
    member_ask_for_sampling(machine_pid(), true);
}

void foreign_note_child(int pid, char *const *environment) {
  char path[sizeof "/proc/-2147483648/exe"];
  if (!is_wanted())
    return;
  const int saved_errno = errno;
  (void)snprintf(path, sizeof path, "/proc/%d/exe", pid);
  if (will_not_join(program_open(AT_FDCWD, path), environment))
    member_ask_for_sampling(pid, false);
  errno = saved_errno;
}
