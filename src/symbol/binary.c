#include "symbol/binary.h"

#include "base/clock.h"
#include "base/deleted.h"
#include "base/hash.h"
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
  binary->held_fd = binary->excerpt_fd = -1;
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
  if (binary->build_id[0] != '\0' || binary->stamp.inode == 0 || binary->was_given)
    return;
  const struct file_stamp now = binary_current_stamp(binary);
  if (now.inode != 0 && memcmp(&now, &binary->stamp, sizeof now) != 0) {
    binary->stamp = (struct file_stamp){0};
    binary_unload(binary);
  }
}

void binary_free(struct binary *binary) {
  binary_let_go(binary);
  binary_drop_excerpt(binary);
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

static int binary_try_source(struct binary *binary, const struct elf_source *source,
                             struct file_stamp stamp) {
  const bool unchanged = memcmp(&stamp, &binary->stamp, sizeof stamp) == 0;
  if (!unchanged && binary->build_id[0] == '\0')
    return -ENOENT;
  const int result = unchanged && binary->has_image ? 0 : binary_load(binary, source);
  if (result == 0) {
    binary->stamp = stamp;
    binary->source = *source;
  }
  return result;
}

static int binary_try_descriptor(struct binary *binary, int fd) {
  struct stat status;
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
    return -ENOENT;
  const struct elf_source source = elf_source_of_file(fd, (uint64_t)status.st_size);
  return binary_try_source(binary, &source, stamp_of(&status));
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

static int binary_try_files(struct binary *binary) {
  int status = binary->held_fd >= 0 ? binary_try_descriptor(binary, binary->held_fd) : -ENOENT;
  if (status == -ENOENT)
    status = binary_try_path(binary, binary->path);
  if (status == -ENOENT && binary->own_process)
    status = binary_try_path(binary, OWN_PROGRAM);
  return status;
}

int binary_open(struct binary *binary) {
  if (binary_is_vdso(binary))
    return binary_try_vdso(binary);
  const int status = binary_try_files(binary);
  return status == -ENOENT && binary->excerpt != NULL
             ? binary_try_source(binary, &binary->excerpt->source, binary->excerpt_stamp)
             : status;
}

void binary_close(struct binary *binary) {
  if (binary->source.fd >= 0 && binary->source.fd != binary->held_fd)
    close(binary->source.fd);
  binary->source = elf_source_of_file(-1, 0);
}

bool binary_is_in_reach(struct binary *binary) {
  if (binary->held_fd >= 0 || binary_is_vdso(binary))
    return true;
  const int status = binary_open(binary);
  binary_close(binary);
  return status != -ENOENT;
}

/* NULL when memory runs out. */
static const char *path_as_seen_by(const struct binary *binary, int tid, struct buffer *path) {
  buffer_printf(path, "/proc/%d/root%s", tid, binary->path);
  return buffer_terminate(path);
}

void binary_look_as(struct binary *binary, int tid) {
  struct buffer path = {0};
  struct stat status;
  const char *rooted = binary->build_id[0] == '\0' ? path_as_seen_by(binary, tid, &path) : NULL;
  if (rooted != NULL && stat(rooted, &status) == 0 && status.st_ino != binary->stamp.inode &&
      (!binary->own_process || inode_is_mapped(status.st_ino)))
    binary->stamp = stamp_of(&status);
  buffer_free(&path);
}

static int binary_try_thread(struct binary *binary, int tid) {
  struct buffer path = {0};
  const char *rooted = path_as_seen_by(binary, tid, &path);
  const int status = rooted != NULL ? binary_try_path(binary, rooted) : -ENOMEM;
  buffer_free(&path);
  char program[sizeof "/proc/-2147483648/exe"];
  (void)snprintf(program, sizeof program, "/proc/%d/exe", tid);
  return status == -ENOENT ? binary_try_path(binary, program) : status;
}

void binary_hold(struct binary *binary, int tid) {
  if (binary->held_fd >= 0 || binary_is_vdso(binary) ||
      (binary_try_files(binary) < 0 && (tid == 0 || binary_try_thread(binary, tid) < 0)))
    return;
  binary->held_fd = binary->source.fd;
  binary_close(binary);
}

bool binary_hold_descriptor(struct binary *binary, int fd) {
  if (fd >= 0 && binary_try_descriptor(binary, fd) == 0)
    binary->held_fd = fd;
  else if (fd >= 0)
    close(fd);
  binary_close(binary);
  return binary->held_fd >= 0;
}

bool binary_take_file(struct binary *binary, int fd, bool is_new) {
  struct stat status;
  if (fstat(fd, &status) != 0)
    return false;
  const struct file_stamp stamp = stamp_of(&status);
  binary->was_given = true;
  if (is_new && binary->build_id[0] == '\0')
    binary->stamp = stamp;
  if (binary->build_id[0] == '\0' && memcmp(&stamp, &binary->stamp, sizeof stamp) != 0) {
    binary->stamp = (struct file_stamp){0};
    binary_unload(binary);
    return false;
  }
  if (binary->held_fd >= 0)
    return false;
  binary->held_fd = fd;
  return true;
}

void binary_let_go(struct binary *binary) {
  if (binary->held_fd >= 0)
    close(binary->held_fd);
  binary->held_fd = -1;
  binary_unload(binary);
}

bool binary_make_excerpt(struct binary *binary, size_t most, size_t most_with_dwarf) {
  if (binary_try_files(binary) == 0)
    binary->excerpt = elf_excerpt_create(&binary->image, &binary->source, most, most_with_dwarf);
  binary->excerpt_stamp = binary->stamp;
  binary_close(binary);
  return binary->excerpt != NULL;
}

/* An excerpt from memory has no inode, so a hash of its content stands for one. */
static struct file_stamp stamp_of_excerpt(const struct elf_excerpt *excerpt) {
  uint64_t hash = 0;
  for (size_t i = 0; i < excerpt->source.piece_count; i++)
    hash = hash_bytes(excerpt->pieces[i].bytes, excerpt->pieces[i].size, hash);
  return (struct file_stamp){.inode = hash | 1};
}

bool binary_take_excerpt(struct binary *binary, struct elf_excerpt *excerpt) {
  if (excerpt == NULL)
    return false;
  const struct file_stamp stamp = stamp_of_excerpt(excerpt);
  if (binary->build_id[0] == '\0') {
    const bool fits = !binary->is_from_memory || memcmp(&stamp, &binary->stamp, sizeof stamp) == 0;
    binary->stamp = fits ? stamp : (struct file_stamp){0};
    binary->is_from_memory = true;
    binary_unload(binary);
  }
  const bool is_kept =
      binary->excerpt == NULL && binary_try_source(binary, &excerpt->source, stamp) == 0;
  binary_close(binary);
  if (!is_kept) {
    memory_free(excerpt);
    return false;
  }
  binary->excerpt = excerpt;
  binary->excerpt_stamp = stamp;
  return true;
}

void binary_drop_excerpt(struct binary *binary) {
  if (binary->excerpt_fd >= 0)
    close(binary->excerpt_fd);
  binary->excerpt_fd = -1;
  memory_free(binary->excerpt);
  binary->excerpt = NULL;
  binary_unload(binary);
}

/* The descriptor that is being read and that stays open, or -1. */
static int binary_lasting_descriptor(struct binary *binary) {
  if (binary->source.pieces == NULL)
    return binary->source.fd == binary->held_fd ? binary->held_fd : -1;
  if (binary->excerpt_fd == -1 && binary->excerpt->has_dwarf)
    binary->excerpt_fd = elf_excerpt_open(binary->excerpt);
  return binary->excerpt_fd;
}

static bool binary_lies_at(const struct binary *binary, const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && status.st_dev == binary->stamp.device &&
         status.st_ino == binary->stamp.inode;
}

int binary_path_for_child(struct binary *binary, struct buffer *path) {
  char thread[NAME_MAX] = "";
  /* A child may look into our part of /proc only while we are dumpable. */
  const bool has_proc =
      prctl(PR_GET_DUMPABLE) == 1 && readlink("/proc/thread-self", thread, sizeof thread - 1) > 0;
  path->size = 0;
  const int fd = has_proc ? binary_lasting_descriptor(binary) : -1;
  if (fd >= 0)
    buffer_printf(path, "/proc/%s/fd/%d", thread, fd);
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
