#include "cli/record/program.h"

#include "elf/program.h"
#include "elf/source.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

enum { SCRIPT_LINE_MAX = 256, SCRIPT_DEPTH_MAX = 4 };

static int check_runnable(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    return errno == EACCES ? -EACCES : -ENOENT;
  return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : -EACCES;
}

static int search(const char *name, char path[PATH_MAX]) {
  if (strchr(name, '/') != NULL)
    return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_runnable(path) : -ENOENT;
  const char *folders = getenv("PATH");
  int result = -ENOENT;
  for (const char *at = folders != NULL ? folders : "/bin:/usr/bin"; name[0] != '\0'; at++) {
    const int length = (int)strcspn(at, ":");
    if (snprintf(path, PATH_MAX, "%.*s%s/%s", length, at, length == 0 ? "." : "", name) <
            PATH_MAX &&
        access(path, F_OK) == 0 && (result = check_runnable(path)) == 0)
      break;
    at += length;
    if (*at == '\0')
      break;
  }
  return result;
}

static const char *privilege_obstacle(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    return NULL;
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid())
    return "is set-uid, so the loader will not preload the profiler: record it as its owner, or "
           "record a copy";
  if ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid())
    return "is set-gid, so the loader will not preload the profiler: record a copy";
  if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
    return "has file capabilities, so the loader will not preload the profiler: record it as root, "
           "or record a copy";
  return NULL;
}

static void examine_elf(const char *path, const struct elf_source *source,
                        struct program *program) {
  Elf64_Ehdr header;
  if (!elf_source_read(source, 0, &header, sizeof header))
    return;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != OWN_MACHINE)
    program->obstacle = "is built for another architecture than cpuprof, so the profiler cannot be "
                        "loaded into it";
  else
    program->obstacle = privilege_obstacle(path);
  program->is_foreign = program->obstacle == NULL && !program_is_glibcs_loader(path) &&
                        program_is_foreign(program_open(AT_FDCWD, path));
}

int program_find(const char *name, struct program *program) {
  *program = (struct program){.obstacle = NULL};
  const int result = search(name, program->path);
  char line[SCRIPT_LINE_MAX];
  const char *path = result == 0 ? program->path : NULL;
  for (int depth = 0; path != NULL && depth < SCRIPT_DEPTH_MAX; depth++) {
    struct elf_source source;
    struct stat status;
    char start[SCRIPT_LINE_MAX] = "";
    if (!elf_source_open(&source, path, 0, &status)) {
      program->obstacle = privilege_obstacle(path);
      break;
    }
    if (pread(source.fd, start, sizeof start - 1, 0) >= SELFMAG &&
        memcmp(start, ELFMAG, SELFMAG) == 0) {
      program->is_elf = depth == 0;
      examine_elf(path, &source, program);
    }
    close(source.fd);
    path = sscanf(start, "#! %255s", line) == 1 ? line : NULL;
  }
  return result;
}
