#include "symbol/perf_map.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/proc_text.h"
#include "symbol/text_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { TAIL_BYTES = 256, STAT_BYTES = 1024, STAT_START_FIELD = 22, CLOCK_SLACK_S = 2 };

struct perf_entry {
  uint64_t start;
  uint32_t size, name_offset;
};

/* In seconds since the epoch; 0 if unknown. */
static int64_t process_start_s(void) {
  char text[STAT_BYTES];
  if (file_read_small(AT_FDCWD, "/proc/self/stat", text, sizeof text) <= 0)
    return 0;
  const int64_t boot_ns = clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME);
  return boot_ns / NS_PER_S +
         strtoll(stat_field(text, STAT_START_FIELD), NULL, 10) / sysconf(_SC_CLK_TCK);
}

/* Whether the map can be trusted. Anyone can make a file in /tmp, and an earlier process with the
 * same id may have left one. */
static bool file_is_of(const struct stat *status, const struct perf_map_owner *owner) {
  return (status->st_uid == (owner != NULL ? owner->uid : geteuid()) || status->st_uid == 0) &&
         status->st_nlink == 1 &&
         status->st_mtim.tv_sec + CLOCK_SLACK_S >=
             (owner != NULL ? owner->began_s : process_start_s());
}

/* Hashes the last bytes read, to tell a file that has grown from one that was written anew. */
static uint64_t tail_hash(const struct perf_map *map) {
  char tail[TAIL_BYTES];
  const size_t size = MIN(map->read_bytes, sizeof tail);
  return elf_source_read(&map->source, map->read_bytes - size, tail, size)
             ? hash_bytes(tail, size, 0)
             : 0;
}

/* Takes a number and the blanks after it. */
static bool hex_take(const char **text, uint64_t *value) {
  char *end = NULL;
  *value = strtoull(*text, &end, 16);
  const size_t blanks = strspn(end, " \t");
  const bool valid = end != *text && **text != '-' && blanks != 0;
  *text = end + blanks;
  return valid;
}

static int entry_add(const char *line, uint64_t offset, void *context) {
  struct perf_map *map = context;
  if (map->entries.count == PERF_MAP_ENTRIES_MAX)
    return -E2BIG;
  const char *rest = line;
  uint64_t start = 0;
  uint64_t size = 0;
  if (!hex_take(&rest, &start) || !hex_take(&rest, &size) || size > UINT32_MAX || *rest == '\0')
    return 0;
  const struct perf_entry entry = {start, (uint32_t)size,
                                   (uint32_t)offset + (uint32_t)(rest - line)};
  return ARRAY_PUSH(&map->entries, entry) ? 0 : -ENOMEM;
}

static int entries_update(struct perf_map *map, const struct stat *status) {
  /* This also makes a forked child, which has another file, start afresh. */
  if (status->st_ino != map->inode || tail_hash(map) != map->tail_hash) {
    map->inode = status->st_ino;
    map->entries.count = 0;
    map->read_bytes = 0;
  }
  const uint64_t limit = MIN(map->source.size, (uint64_t)PERF_MAP_MAX_BYTES);
  const int result = text_scan(map->source.fd, &map->read_bytes, limit, entry_add, map);
  map->source.size = MAX(map->source.size, map->read_bytes);
  map->tail_hash = tail_hash(map);
  return result == -ENOMEM ? result : 0;
}

/* A process in a container has its own /tmp, and knows itself by another id. */
static bool open_file(struct perf_map *map, const struct perf_map_owner *owner,
                      struct stat *status) {
  char path[sizeof "/proc/-2147483648/root/tmp/perf--2147483648.map"];
  if (owner != NULL && owner->inner_pid > 0) {
    (void)snprintf(path, sizeof path, "/proc/%d/root/tmp/perf-%d.map", owner->pid,
                   owner->inner_pid);
    if (elf_source_open(&map->source, path, O_NOFOLLOW, status))
      return true;
  }
  (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", owner != NULL ? owner->pid : getpid());
  return elf_source_open(&map->source, path, O_NOFOLLOW, status);
}

int perf_map_open(struct perf_map *map, const struct perf_map_owner *owner) {
  struct stat status;
  if (!open_file(map, owner, &status))
    return -ENOENT;
  const int result = file_is_of(&status, owner) ? entries_update(map, &status) : -ENOENT;
  if (result < 0)
    perf_map_close(map);
  return result;
}

void perf_map_close(struct perf_map *map) {
  close(map->source.fd);
  map->source = elf_source_of_file(-1, 0);
}

void perf_map_free(struct perf_map *map) {
  memory_free(map->entries.items);
  *map = (struct perf_map){0};
}

void perf_map_find(const struct perf_map *map, struct perf_query *queries, size_t count) {
  array_sort_by_key(queries, count, sizeof *queries);
  size_t unanswered = count;
  for (size_t left = map->entries.count; left > 0 && unanswered > 0; left--) {
    const struct perf_entry *entry = &map->entries.items[left - 1];
    for (size_t i = array_count_below(queries, count, sizeof *queries, entry->start);
         i < count && queries[i].address - entry->start < entry->size; i++) {
      if (queries[i].name_offset == 0) {
        queries[i].name_offset = entry->name_offset;
        unanswered--;
      }
    }
  }
}

const char *perf_map_name(struct perf_map *map, const struct perf_query *query) {
  if (query->name_offset == 0)
    return NULL;
  const size_t size = MIN(map->read_bytes - query->name_offset, sizeof map->name - 1);
  if (!elf_source_read(&map->source, query->name_offset, map->name, size))
    return NULL;
  map->name[size] = '\0';
  map->name[strcspn(map->name, "\r\n")] = '\0';
  return map->name[0] != '\0' ? map->name : NULL;
}
