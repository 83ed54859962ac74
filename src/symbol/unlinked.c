#include "symbol/unlinked.h"

#include "base/deleted.h"
#include "base/memory.h"
#include "elf/loaded.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LINK_BYTES = 80, LIST_BYTES = 4096, LISTS_MAX = 32 /* about 5,000 descriptors */ };

struct search {
  char target[PATH_MAX + sizeof DELETED_SUFFIX];
  _Alignas(struct dirent64) char list[LIST_BYTES];
};

static int regular_file_open(const char *link) {
  struct elf_source source;
  return elf_source_open(&source, link, 0, &(struct stat){0}) ? source.fd : -1;
}

static bool link_was_at(struct search *search, const char *link, const char *path) {
  const size_t length = strlen(path);
  return readlink(link, search->target, sizeof search->target) ==
             (ssize_t)(length + strlen(DELETED_SUFFIX)) &&
         memcmp(search->target, path, length) == 0 &&
         memcmp(search->target + length, DELETED_SUFFIX, strlen(DELETED_SUFFIX)) == 0;
}

/* opendir would call malloc. */
static int descriptors_search(int task, const char *path) {
  char link[LINK_BYTES];
  (void)snprintf(link, sizeof link, "/proc/%d/fd", task);
  const int folder = open(link, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct search *search = folder >= 0 ? memory_alloc(sizeof *search) : NULL;
  int fd = -1;
  long size = 1;
  for (int i = 0; search != NULL && i < LISTS_MAX && size > 0 && fd < 0; i++) {
    size = syscall(SYS_getdents64, folder, search->list, sizeof search->list);
    for (long at = 0; at < size && fd < 0;) {
      const struct dirent64 *entry = (const void *)(search->list + at);
      at += entry->d_reclen;
      (void)snprintf(link, sizeof link, "/proc/%d/fd/%.10s", task, entry->d_name);
      fd = link_was_at(search, link, path) ? regular_file_open(link) : -1;
    }
  }
  memory_free(search);
  if (folder >= 0)
    close(folder);
  return fd;
}

static int task_open_file(int task, const struct load_site *site, const char *path) {
  char link[LINK_BYTES];
  (void)snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, task, site->start,
                 site->limit);
  const int fd = regular_file_open(link);
  return fd >= 0 ? fd : descriptors_search(task, path);
}

int unlinked_open(const struct load_site *site, const char *path) {
  const int fd = task_open_file(site->tid, site, path);
  return fd >= 0 || site->pid == site->tid ? fd : task_open_file(site->pid, site, path);
}

static struct elf_excerpt *task_copy(int task, const struct load_site *site, size_t most) {
  char path[LINK_BYTES];
  (void)snprintf(path, sizeof path, "/proc/%d/mem", task);
  const struct elf_source memory = elf_source_of_file(open(path, O_RDONLY | O_CLOEXEC), INT64_MAX);
  if (memory.fd < 0)
    return NULL;
  struct elf_excerpt *excerpt = elf_loaded_copy(&memory, site->start, site->file_offset, most);
  close(memory.fd);
  return excerpt;
}

struct elf_excerpt *unlinked_copy(const struct load_site *site, size_t most) {
  struct elf_excerpt *excerpt = task_copy(site->tid, site, most);
  return excerpt != NULL || site->pid == site->tid ? excerpt : task_copy(site->pid, site, most);
}
