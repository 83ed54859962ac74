#include "source/outside/files.h"

#include "base/memory.h"
#include "base/starts_with.h"
#include "symbol/unlinked.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_UNUSED = 64, MOST_COPY_BYTES = 256 << 20 };

static const char VDSO_PATH[] = "[vdso]";

static bool is_unchanged(const struct mapped_file *file) {
  struct stat now;
  return file->source.fd < 0 ||
         (fstat(file->source.fd, &now) == 0 && now.st_size == file->status.st_size &&
          memcmp(&now.st_mtim, &file->status.st_mtim, sizeof now.st_mtim) == 0);
}

/* Devices are not compared: on btrfs and overlayfs, stat gives another than the mapping does. Even
 * the inode may differ there, and then it is enough that the file is older than `older_than_s`. */
static bool try_path(struct mapped_file *file, const char *path, int64_t older_than_s) {
  if (!elf_source_open(&file->source, path, 0, &file->status))
    return false;
  if (file->status.st_ino == file->inode || file->status.st_ctim.tv_sec < older_than_s)
    return true;
  close(file->source.fd);
  file->source = elf_source_of_file(-1, 0);
  return false;
}

/* Keeps `fd`, which may be -1, if it is the mapped file or a copy. */
static bool try_descriptor(struct mapped_file *file, int fd, bool is_copy) {
  if (fd >= 0 && fstat(fd, &file->status) == 0 && (is_copy || file->status.st_ino == file->inode))
    file->source = elf_source_of_file(fd, (uint64_t)file->status.st_size);
  else if (fd >= 0)
    close(fd);
  return file->source.fd >= 0;
}

/* The process's memory has the exported names and the unwind tables. */
static bool try_memory(struct mapped_file *file, const struct load_site *site) {
  struct elf_excerpt *excerpt = unlinked_copy(site, MOST_COPY_BYTES);
  const int fd = excerpt != NULL ? elf_excerpt_open(excerpt) : -1;
  memory_free(excerpt);
  return try_descriptor(file, fd, true);
}

/* Its own path does for a process that has ended, and for one in a chroot. */
static bool find_file(struct mapped_file *file, int tid, const struct proc_mapping *mapping,
                      int64_t older_than_s) {
  char rooted[PROC_PATH_SIZE + PATH_MAX], program[PROC_PATH_SIZE];
  const struct load_site site = {tid, tid, mapping->start, mapping->limit, mapping->offset};
  (void)snprintf(rooted, sizeof rooted, "/proc/%d/root%s", tid, file->path);
  return try_path(file, rooted, 0) || try_path(file, file->path, 0) ||
         try_descriptor(file, unlinked_open(&site, file->path), false) ||
         try_path(file, proc_path(program, tid, "exe"), 0) ||
         try_path(file, rooted, older_than_s) || try_memory(file, &site);
}

static struct mapped_file *create(const struct mapped_files *files, int tid,
                                  const struct proc_mapping *mapping) {
  const size_t path_size = strlen(mapping->path) + 1;
  struct mapped_file *file = memory_alloc(sizeof *file + path_size);
  if (file == NULL)
    return NULL;
  memcpy(file->path, mapping->path, path_size);
  const bool is_deleted = proc_cut_deleted(file->path);
  file->device = mapping->device;
  file->inode = mapping->inode;
  file->source = mapping->inode == 0 ? elf_source_of_vdso() : elf_source_of_file(-1, 0);
  file->rules = (struct file_rules){.image = &file->image,
                                    .source = &file->source,
                                    .path = file->path,
                                    .debug_folders = files->debug_folders};
  if (mapping->inode != 0 && !find_file(file, tid, mapping, is_deleted ? 0 : files->began_s))
    file->trouble = is_deleted ? "was deleted or replaced, and only root can still read it"
                               : "cannot be opened";
  else if (elf_image_load(&file->image, &file->source) < 0)
    file->trouble = "is no 64-bit ELF file";
  return file;
}

static void destroy(struct mapped_file *file) {
  if (file->source.fd >= 0)
    close(file->source.fd);
  file_rules_free(&file->rules);
  elf_image_free(&file->image);
  memory_free(file);
}

/* A JIT may keep its code in shared memory, which has an inode but is no file of a program. */
static bool is_memory(const char *path) {
  return starts_with(path, "/dev/zero") || starts_with(path, "/SYSV") || path[0] != '/';
}

struct mapped_file *mapped_files_open(struct mapped_files *files, int tid,
                                      const struct proc_mapping *mapping) {
  if (mapping->inode == 0 ? strcmp(mapping->path, VDSO_PATH) != 0 : is_memory(mapping->path))
    return NULL;
  struct mapped_file *file = NULL;
  for (size_t i = files->all.count; i-- > 0 && file == NULL;) {
    struct mapped_file *known = files->all.items[i];
    if (known->inode == mapping->inode && known->device == mapping->device &&
        strncmp(known->path, mapping->path, strlen(known->path)) == 0 &&
        (known->trouble == NULL || known->uses > 0) && is_unchanged(known))
      file = known;
  }
  if (file == NULL && ARRAY_RESERVE(&files->all, 1) && (file = create(files, tid, mapping)) != NULL)
    files->all.items[files->all.count++] = file;
  if (file != NULL)
    file->uses++;
  return file;
}

static bool is_worth_keeping(const struct mapped_file *file) {
  struct stat now;
  return file->trouble == NULL && fstat(file->source.fd, &now) == 0 && now.st_nlink > 0;
}

void mapped_files_sweep(struct mapped_files *files) {
  size_t unused = 0, kept = 0;
  for (size_t i = 0; i < files->all.count; i++)
    unused += files->all.items[i]->uses == 0;
  for (size_t i = 0; i < files->all.count; i++) {
    struct mapped_file *file = files->all.items[i];
    if (file->uses == 0 && (unused-- > MOST_UNUSED || !is_worth_keeping(file)))
      destroy(file);
    else
      files->all.items[kept++] = file;
  }
  files->all.count = kept;
}

void mapped_files_free(struct mapped_files *files) {
  for (size_t i = 0; i < files->all.count; i++)
    destroy(files->all.items[i]);
  memory_free((void *)files->all.items);
}
