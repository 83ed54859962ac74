#include "cli/record/folder.h"

#include "base/array.h"
#include "cli/command.h"
#include "compat/libc.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* The loader splits LD_PRELOAD at a space or a colon, and expands '$'. */
#define PRELOAD_SPECIALS " :$"

enum { COPY_STEP_BYTES = 1 << 30 };

/* Whether the program's descendants can open `path`. That is in doubt only when we are root, as
 * only then can they change their user and stay preloaded. */
static bool descendants_can_reach(const char *path) {
  char part[PATH_MAX];
  if (geteuid() != 0 || realpath(path, part) == NULL)
    return true;
  for (char *slash; (slash = strrchr(part, '/')) != NULL; *slash = '\0') {
    struct stat status;
    if (stat(part, &status) != 0 ||
        (status.st_mode & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH)) == 0)
      return false;
  }
  return true;
}

static bool create_in(struct folder *folder, const char *parent) {
  if (parent != NULL && parent[0] == '/' && strpbrk(parent, PRELOAD_SPECIALS) == NULL &&
      descendants_can_reach(parent) &&
      snprintf(folder->path, FOLDER_PATH_MAX, "%s/cpuprof-XXXXXX", parent) < FOLDER_PATH_MAX &&
      mkdtemp(folder->path) != NULL)
    return true;
  folder->path[0] = '\0';
  return false;
}

/* Others can open what is in it, but not list it. */
static int create(struct folder *folder, struct error *error) {
  if (!create_in(folder, getenv("TMPDIR")) && !create_in(folder, "/tmp") &&
      !create_in(folder, "/dev/shm"))
    return error_system(error, errno, "cannot make a temporary folder in TMPDIR, /tmp or /dev/shm");
  return geteuid() != 0 || chmod(folder->path, 0711) == 0
             ? 0
             : error_system(error, errno, "cannot prepare %s", folder->path);
}

static bool copy_file(const char *from, const char *to) {
  const int source = open(from, O_RDONLY | O_CLOEXEC);
  if (source < 0)
    return false;
  const int copy = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  ssize_t copied = copy >= 0 && fchmod(copy, 0755) == 0 ? 1 : -1;
  while (copied > 0)
    copied = sendfile(copy, source, NULL, COPY_STEP_BYTES);
  close(source);
  return copy >= 0 && close(copy) == 0 && copied == 0;
}

int folder_offer_library(struct folder *folder, const char *name, char path[PATH_MAX],
                         struct error *error) {
  char own[PATH_MAX];
  int result = installation_find_library(name, own, error);
  if (result < 0)
    return result;
  const bool is_hidden = !descendants_can_reach(own);
  const bool needs_link = strpbrk(own, PRELOAD_SPECIALS) != NULL;
  if ((is_hidden || needs_link) && folder->path[0] == '\0' && (result = create(folder, error)) < 0)
    return result;
  struct statvfs system;
  const bool needs_copy =
      is_hidden && statvfs(folder->path, &system) == 0 && (system.f_flag & ST_NOEXEC) == 0;
  if (!needs_copy && !needs_link) {
    memcpy(path, own, strlen(own) + 1);
    return 0;
  }
  (void)snprintf(path, PATH_MAX, "%s/%s", folder->path, name);
  if (needs_copy ? copy_file(own, path) : symlink(own, path) == 0)
    return 0;
  return error_system(error, errno, "cannot put %s into %s", own, folder->path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  (void)remove(path);
  return 0;
}

void folder_remove(const struct folder *folder) {
  if (folder->path[0] != '\0')
    nftw(folder->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* A process is not attached while it execs, so one look does not show that all have gone. */
static void await_last_user(const struct folder *folder, int channel_id) {
  enum { LONELY_LOOKS = 4, PAUSE_US = 250000 };
  struct shmid_ds segment;
  for (int lonely = 0; lonely < LONELY_LOOKS && access(folder->path, F_OK) == 0 &&
                       shmctl(channel_id, IPC_STAT, &segment) == 0;) {
    lonely = segment.shm_nattch == 1 ? lonely + 1 : 0;
    usleep(PAUSE_US);
  }
}

static void close_all_descriptors(void) {
  if (compat_leave_descriptors(0))
    return;
  for (long fd = sysconf(_SC_OPEN_MAX) - 1; fd >= 0; fd--)
    close((int)fd);
}

/* It is a grandchild, so that we never wait for it. The first process of a namespace would have to,
 * and takes the folder's users with it anyway. */
void folder_hire_janitor(struct folder *folder, int channel_id) {
  const pid_t child = folder->path[0] != '\0' && getpid() != 1 ? fork() : -1;
  if (child > 0) {
    waitpid(child, NULL, 0);
    folder->has_janitor = true;
  }
  if (child != 0)
    return;
  if (setsid() > 0 && fork() == 0 && chdir("/") == 0) {
    close_all_descriptors();
    await_last_user(folder, channel_id);
    folder_remove(folder);
  }
  _exit(0);
}
