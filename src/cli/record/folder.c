#include "cli/record/folder.h"

#include "base/array.h"
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The loader splits LD_PRELOAD at a space or a colon, and expands '$'. */
#define PRELOAD_SPECIALS " :$"

enum { REMOVAL_ATTEMPTS = 100, COPY_STEP_BYTES = 1 << 30 };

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

static bool create_outer(struct folder *folder, const char *parent) {
  if (parent != NULL && parent[0] == '/' && strpbrk(parent, PRELOAD_SPECIALS "%") == NULL &&
      descendants_can_reach(parent) &&
      snprintf(folder->outer, FOLDER_PATH_MAX, "%s/cpuprof-XXXXXX", parent) < FOLDER_PATH_MAX &&
      mkdtemp(folder->outer) != NULL)
    return true;
  folder->outer[0] = '\0';
  return false;
}

int folder_create(struct folder *folder, struct error *error) {
  if (!create_outer(folder, getenv("TMPDIR")) && !create_outer(folder, "/tmp") &&
      !create_outer(folder, "/dev/shm"))
    return error_system(error, errno, "cannot make a temporary folder in TMPDIR, /tmp or /dev/shm");
  (void)snprintf(folder->profiles, sizeof folder->profiles, "%s/XXXXXX", folder->outer);
  if (mkdtemp(folder->profiles) == NULL ||
      (geteuid() == 0 && (chmod(folder->profiles, 0733) != 0 || chmod(folder->outer, 0711) != 0)))
    return error_system(error, errno, "cannot prepare %s", folder->outer);
  return 0;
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

int folder_offer_library(const struct folder *folder, const char *name, char path[PATH_MAX],
                         struct error *error) {
  char own[PATH_MAX];
  const int result = installation_find_library(name, own, error);
  if (result < 0)
    return result;
  struct statvfs system;
  const bool needs_copy = !descendants_can_reach(own) && statvfs(folder->outer, &system) == 0 &&
                          (system.f_flag & ST_NOEXEC) == 0;
  if (!needs_copy && strpbrk(own, PRELOAD_SPECIALS) == NULL) {
    memcpy(path, own, strlen(own) + 1);
    return 0;
  }
  (void)snprintf(path, PATH_MAX, "%s/%s", folder->outer, name);
  if (needs_copy ? copy_file(own, path) : symlink(own, path) == 0)
    return 0;
  return error_system(error, errno, "cannot put %s into %s", own, folder->outer);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  (void)remove(path);
  return 0;
}

void folder_remove(const struct folder *folder) {
  for (int i = 0; i < REMOVAL_ATTEMPTS && access(folder->outer, F_OK) == 0; i++)
    nftw(folder->outer, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
