#include "symbol/perf_map.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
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

enum { PATH_BYTES = sizeof "/proc/-2147483648/root/tmp/perf--2147483648.map" };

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
static bool file_is_of(const struct stat *status, struct perf_map *map) {
  struct perf_map_owner *owner = &map->owner;
  if (map->is_own) {
    owner->uid = geteuid();
    owner->began_s = owner->began_s ?: process_start_s();
  }
  return (status->st_uid == owner->uid || status->st_uid == 0) && status->st_nlink == 1 &&
         status->st_mtim.tv_sec + CLOCK_SLACK_S >= owner->began_s;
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

/* Returns the name, or NULL if the line is malformed. */
static const char *line_parse(const char *text, uint64_t *start, uint64_t *size) {
  return hex_take(&text, start) && hex_take(&text, size) && *text != '\0' ? text : NULL;
}

static int line_add(const char *text, uint64_t offset, void *context) {
  struct perf_map *map = context;
  uint64_t start = 0, size = 0;
  return line_parse(text, &start, &size) == NULL ||
                 code_ranges_put(&map->ranges, start, size, map->replaced_bytes + offset + 1)
             ? 0
             : -ENOMEM;
}

static int lines_update(struct perf_map *map) {
  if (map->read_bytes == map->source.size)
    return 0;
  const uint64_t limit = MIN(map->source.size, map->read_bytes + PERF_MAP_STEP_BYTES);
  const int result = text_scan(map->source.fd, &map->read_bytes, limit, line_add, map);
  map->source.size = MAX(map->source.size, map->read_bytes);
  map->tail_hash = tail_hash(map);
  return result;
}

/* A process in a container has its own /tmp, and knows itself by another id. */
static bool file_find(struct perf_map *map, char path[PATH_BYTES], struct stat *status) {
  struct perf_map_owner *owner = &map->owner;
  if (map->is_own && owner->pid != getpid()) { /* a forked child has a map of its own */
    *owner = (struct perf_map_owner){.pid = getpid()};
    perf_map_free(map);
  }
  if (owner->inner_pid > 0) {
    (void)snprintf(path, PATH_BYTES, "/proc/%d/root/tmp/perf-%d.map", owner->pid, owner->inner_pid);
    if (stat(path, status) == 0)
      return true;
  }
  (void)snprintf(path, PATH_BYTES, "/tmp/perf-%d.map", owner->pid);
  return stat(path, status) == 0;
}

bool perf_map_reopen(struct perf_map *map) {
  char path[PATH_BYTES];
  struct stat status;
  if (!file_find(map, path, &status) || !elf_source_open(&map->source, path, O_NOFOLLOW, &status))
    return false;
  if (!file_is_of(&status, map)) {
    perf_map_close(map);
    return false;
  }
  if (status.st_ino != map->inode || tail_hash(map) != map->tail_hash)
    perf_map_free(map);
  map->inode = status.st_ino;
  return true;
}

int perf_map_open(struct perf_map *map) {
  if (!perf_map_reopen(map))
    return -ENOENT;
  const int result = lines_update(map);
  if (result < 0)
    perf_map_close(map);
  return result;
}

void perf_map_close(struct perf_map *map) {
  close(map->source.fd);
  map->source = elf_source_of_file(-1, 0);
}

void perf_map_free(struct perf_map *map) {
  code_ranges_free(&map->ranges);
  map->replaced_bytes += map->read_bytes;
  map->inode = map->read_bytes = map->stamp = 0;
}

bool perf_map_poll(struct perf_map *map) {
  char path[PATH_BYTES];
  struct stat status;
  if (!file_find(map, path, &status))
    return false;
  const uint64_t fields[] = {status.st_ino, (uint64_t)status.st_size,
                             (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
  const uint64_t stamp = hash_bytes(fields, sizeof fields, 0);
  if (stamp == map->stamp)
    return false;
  const int result = perf_map_open(map);
  if (result == 0)
    perf_map_close(map);
  map->stamp = result == -ENOMEM ? 0 : stamp;
  return result == 0;
}

bool perf_map_read(const struct perf_map *map, uint64_t id, struct perf_map_line *line) {
  const uint64_t offset = id - 1 - map->replaced_bytes;
  const size_t length = MIN(map->read_bytes - offset, sizeof line->text - 1);
  if (offset >= map->read_bytes || !elf_source_read(&map->source, offset, line->text, length))
    return false;
  line->text[length] = '\0';
  line->text[strcspn(line->text, "\r\n")] = '\0';
  line->name = line_parse(line->text, &line->start, &line->size);
  return line->name != NULL;
}
