#include "symbol/binary.h"

#include "base/clock.h"
#include "base/memory.h"
#include "symbol/text_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The link in /proc/self would not do: it is gone once the main thread has ended. */
static const char OWN_PROGRAM[] = "/proc/thread-self/exe";
static const char VDSO_PATH[] = "[vdso]";
static const char DELETED_SUFFIX[] = " (deleted)";

static struct file_stamp stamp_of(const struct stat *status) {
  return (struct file_stamp){
      .device = status->st_dev,
      .inode = status->st_ino,
      .size = (uint64_t)status->st_size,
      .modified_ns =
          (uint64_t)status->st_mtim.tv_sec * NS_PER_S + (uint64_t)status->st_mtim.tv_nsec,
  };
}

/* Whether this process was started from `path`, whatever lies there now. */
static bool path_is_own_program(const char *path) {
  const size_t length = strlen(path);
  const size_t capacity = length + sizeof DELETED_SUFFIX;
  char *target = memory_alloc(capacity + 1);
  const bool same = target != NULL && readlink(OWN_PROGRAM, target, capacity) > 0 &&
                    strncmp(target, path, length) == 0 &&
                    (target[length] == '\0' || strcmp(target + length, DELETED_SUFFIX) == 0);
  memory_free(target);
  return same;
}

/* A line of the maps is: range, permissions, offset, device, inode, path. */
static int maps_line_has_inode(const char *line, uint64_t offset, void *inode) {
  (void)offset;
  for (int field = 0; field < 4 && line != NULL; field++)
    line = strchr(line + (field != 0), ' ');
  return line != NULL && strtoull(line, NULL, 10) == *(const uint64_t *)inode;
}

/* Whether this process has mapped a file with this inode. Devices are not compared: on btrfs and
 * overlayfs, the maps give a different device than stat does. */
static bool inode_is_mapped(uint64_t inode) {
  const int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return false;
  uint64_t offset = 0;
  const int found = text_scan(fd, &offset, UINT64_MAX, maps_line_has_inode, &inode);
  close(fd);
  return found > 0;
}

/* The stamp of the file that now stands for a module without a build id, or zero if there is none.
 */
static struct file_stamp binary_current_stamp(const struct binary *binary) {
  const bool is_program = binary->own_process && path_is_own_program(binary->path);
  struct stat status;
  if (stat(is_program ? OWN_PROGRAM : binary->path, &status) != 0 ||
      (binary->own_process && !is_program && !inode_is_mapped(status.st_ino)))
    return (struct file_stamp){0};
  return stamp_of(&status);
}

struct binary *binary_create(const char *path, const char *build_id, bool own_process) {
  const size_t path_size = strlen(path) + 1;
  const size_t id_size = strlen(build_id) + 1;
  struct binary *binary = memory_alloc(sizeof *binary + path_size + id_size);
  if (binary == NULL)
    return NULL;
  char *strings = (char *)(binary + 1);
  binary->path = memcpy(strings, path, path_size);
  binary->build_id = memcpy(strings + path_size, build_id, id_size);
  binary->own_process = own_process;
  binary->held_fd = -1;
  binary->source = elf_source_of_file(-1, 0);
  if (build_id[0] == '\0')
    binary->stamp = binary_current_stamp(binary);
  return binary;
}

static void binary_unload(struct binary *binary) {
  elf_image_free(&binary->image);
  elf_symbols_free(&binary->symbols);
  function_index_free(&binary->functions);
  binary->has_image = false;
  binary->has_symbols = false;
}

void binary_note_load(struct binary *binary) {
  if (binary->build_id[0] != '\0' || binary->stamp.inode == 0)
    return;
  const struct file_stamp now = binary_current_stamp(binary);
  if (now.inode != 0 && memcmp(&now, &binary->stamp, sizeof now) != 0) {
    binary->stamp = (struct file_stamp){0};
    binary_unload(binary);
  }
}

void binary_free(struct binary *binary) {
  if (binary->held_fd >= 0)
    close(binary->held_fd);
  binary_unload(binary);
  memory_free(binary);
}

/* Takes a file's headers if its build id fits. The index of symbols starts afresh, since a copy
 * with the same id may be stripped or laid out differently. */
static int binary_load(struct binary *binary, const struct elf_source *source) {
  struct elf_image image;
  const int status = elf_image_load(&image, source);
  if (status < 0)
    return status == -ENOMEM ? status : -ENOENT;
  /* In a profile from elsewhere, a missing id may only mean that its writer left ids out. */
  const bool id_is_known = binary->own_process || binary->build_id[0] != '\0';
  if (id_is_known && strcmp(image.build_id, binary->build_id) != 0) {
    elf_image_free(&image);
    return -ENOENT;
  }
  binary_unload(binary);
  binary->image = image;
  binary->has_image = true;
  return 0;
}

static int binary_try_descriptor(struct binary *binary, int fd) {
  struct stat status;
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
    return -ENOENT;
  const struct file_stamp stamp = stamp_of(&status);
  const bool unchanged = memcmp(&stamp, &binary->stamp, sizeof stamp) == 0;
  if (!unchanged && binary->build_id[0] == '\0')
    return -ENOENT;
  const struct elf_source source = elf_source_of_file(fd, stamp.size);
  const int result = unchanged && binary->has_image ? 0 : binary_load(binary, &source);
  if (result == 0) {
    binary->stamp = stamp;
    binary->source = source;
  }
  return result;
}

static int binary_try_path(struct binary *binary, const char *path) {
  struct stat status;
  struct elf_source source;
  if (!elf_source_open(&source, path, 0, &status))
    return -ENOENT;
  const int result = binary_try_descriptor(binary, source.fd);
  if (result < 0)
    close(source.fd);
  return result;
}

static int binary_try_vdso(struct binary *binary) {
  /* Another process's vDSO equals ours only if the build ids say so. */
  if (!binary->own_process && binary->build_id[0] == '\0')
    return -ENOENT;
  const struct elf_source source = elf_source_of_vdso();
  const int status = binary->has_image ? 0 : binary_load(binary, &source);
  if (status == 0)
    binary->source = source;
  return status;
}

int binary_open(struct binary *binary) {
  if (binary_is_vdso(binary))
    return binary_try_vdso(binary);
  int status = binary->held_fd >= 0 ? binary_try_descriptor(binary, binary->held_fd) : -ENOENT;
  if (status == -ENOENT)
    status = binary_try_path(binary, binary->path);
  if (status == -ENOENT && binary->own_process)
    status = binary_try_path(binary, OWN_PROGRAM);
  return status;
}

void binary_close(struct binary *binary) {
  if (binary->source.fd >= 0 && binary->source.fd != binary->held_fd)
    close(binary->source.fd);
  binary->source = elf_source_of_file(-1, 0);
}

static int binary_try_process(struct binary *binary, int pid) {
  struct buffer path = {0};
  buffer_printf(&path, "/proc/%d/root%s", pid, binary->path);
  const char *rooted = buffer_terminate(&path);
  const int status = rooted != NULL ? binary_try_path(binary, rooted) : -ENOMEM;
  buffer_free(&path);
  char program[sizeof "/proc/-2147483648/exe"];
  (void)snprintf(program, sizeof program, "/proc/%d/exe", pid);
  return status == -ENOENT ? binary_try_path(binary, program) : status;
}

void binary_hold(struct binary *binary, int pid) {
  if (binary->held_fd >= 0 ||
      (binary_open(binary) < 0 && (pid == 0 || binary_try_process(binary, pid) < 0)))
    return;
  binary->held_fd = binary->source.fd;
  binary_close(binary);
}

static bool binary_lies_at(const struct binary *binary, const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && status.st_dev == binary->stamp.device &&
         status.st_ino == binary->stamp.inode;
}

int binary_path_for_child(const struct binary *binary, struct buffer *path) {
  char thread[NAME_MAX] = "";
  /* A child may look into our part of /proc only while we are dumpable. */
  const bool has_proc =
      prctl(PR_GET_DUMPABLE) == 1 && readlink("/proc/thread-self", thread, sizeof thread - 1) > 0;
  path->size = 0;
  if (has_proc && binary->held_fd >= 0 && binary->source.fd == binary->held_fd)
    buffer_printf(path, "/proc/%s/fd/%d", thread, binary->held_fd);
  else if (has_proc && binary->own_process && binary_lies_at(binary, OWN_PROGRAM))
    buffer_printf(path, "/proc/%s/exe", thread);
  else if (binary_lies_at(binary, binary->path))
    buffer_puts(path, binary->path);
  else
    return -ENOENT;
  return buffer_terminate(path) != NULL ? 0 : -ENOMEM;
}

bool binary_is_vdso(const struct binary *binary) { return strcmp(binary->path, VDSO_PATH) == 0; }

int binary_symbol(struct binary *binary, uint64_t address, const char **name) {
  if (!binary->has_symbols) {
    const int status = elf_symbols_load(&binary->symbols, &binary->image, &binary->source);
    if (status < 0)
      return status;
    binary->has_symbols = true;
  }
  return elf_symbols_name(&binary->symbols, &binary->source, address, name);
}
