#include "sink/folder/retention.h"

#include "base/bulky.h"
#include "base/clock.h"
#include "base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  STEP_BYTES = 16 << 10, /* of directory entries: about 200 files */
  STEP_READS = 2,        /* the second finds the end of a small folder */
  STEP_DELETIONS = 200,
  OLDEST_MAX = 4096,
  REST_FACTOR = 1000, /* a sweep is followed by a rest of this many times its CPU time */
  BURST_SHARE = 16,   /* or until we have written this fraction of the limit */
  BLOCK_BYTES = 512,
};

#define STEP_PAUSE_NS (5 * NS_PER_MS)

void retention_stop(struct retention *retention) {
  memory_free(retention->oldest.items);
  *retention = (struct retention){.limits = retention->limits};
}

static void begin_reading(struct retention *retention) {
  retention_stop(retention);
  retention->phase = SWEEP_READING;
}

void retention_note_write(struct retention *retention, size_t bytes) {
  enum { PAGE_BYTES = 4096 }; /* what the smallest file takes on most disks */
  const struct retention_limits limits = retention->limits;
  retention->written_bytes += (int64_t)(bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  if (retention->phase == SWEEP_RESTING && (limits.age_s > 0 || limits.bytes > 0) &&
      (clock_read_ns(CLOCK_MONOTONIC) >= retention->rest_until_ns ||
       (limits.bytes > 0 && retention->written_bytes > limits.bytes / BURST_SHARE)))
    begin_reading(retention);
}

static int compare_starts(const void *a, const void *b, void *direction) {
  const int64_t a_ns = ((const struct kept_file *)a)->name.start_ns;
  const int64_t b_ns = ((const struct kept_file *)b)->name.start_ns;
  return ((a_ns > b_ns) - (a_ns < b_ns)) * *(const int *)direction;
}

static void sort_files(struct retention *retention, int direction) {
  array_sort(retention->oldest.items, retention->oldest.count, sizeof(struct kept_file),
             compare_starts, &direction);
}

static bool remember(struct retention *retention, struct kept_file file) {
  retention->found_bytes += file.bytes;
  if (retention->oldest.count == 2 * (size_t)OLDEST_MAX) {
    sort_files(retention, 1);
    retention->oldest.count = OLDEST_MAX;
    retention->horizon_ns = retention->oldest.items[OLDEST_MAX - 1].name.start_ns;
  }
  return (retention->horizon_ns != 0 && file.name.start_ns > retention->horizon_ns) ||
         ARRAY_PUSH(&retention->oldest, file);
}

static bool is_ours(int folder, const char *name, struct stat *status) {
  return fstatat(folder, name, status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status->st_mode) &&
         status->st_uid == geteuid();
}

/* False without memory. */
static bool look_at(struct retention *retention, int folder, const char *name) {
  struct kept_file file;
  struct stat status;
  if (!window_name_parse(name, &file.name) || !is_ours(folder, name, &status))
    return true;
  const int64_t age_ms =
      (clock_read_ns(CLOCK_REALTIME) - file.name.start_ns) / NS_PER_MS - file.name.length_ms;
  if (retention->limits.age_s > 0 && age_ms > retention->limits.age_s * 1000 &&
      unlinkat(folder, name, 0) == 0)
    return true;
  file.bytes = status.st_blocks * BLOCK_BYTES;
  file.bytes = file.bytes > status.st_size ? file.bytes : status.st_size;
  return retention->limits.bytes == 0 || remember(retention, file);
}

/* The functions below return whether the sweep goes on. */

static bool read_some(struct retention *retention, int folder) {
  static _Alignas(struct dirent64) char entries[STEP_BYTES] BULKY;
  if (lseek(folder, retention->position, SEEK_SET) < 0)
    return false;
  for (int reads = 0; reads < STEP_READS; reads++) {
    const long size = syscall(SYS_getdents64, folder, entries, sizeof entries);
    if (size <= 0) {
      sort_files(retention, -1);
      retention->phase = SWEEP_DELETING;
      return size == 0;
    }
    for (long at = 0; at < size;) {
      const struct dirent64 *entry = (const void *)(entries + at);
      if (!look_at(retention, folder, entry->d_name))
        return false;
      retention->position = entry->d_off;
      at += entry->d_reclen;
    }
  }
  return true;
}

/* A file that has gone counts as deleted: another process is sweeping in the same order. */
static bool delete_some(struct retention *retention, int folder) {
  for (int i = 0; i < STEP_DELETIONS; i++) {
    if (retention->found_bytes <= retention->limits.bytes)
      return false;
    if (retention->oldest.count == 0) {
      const bool goes_on = retention->horizon_ns != 0 && retention->has_deleted;
      if (goes_on)
        begin_reading(retention);
      return goes_on;
    }
    const struct kept_file *file = &retention->oldest.items[--retention->oldest.count];
    char name[WINDOW_NAME_MAX];
    struct stat status;
    window_name_format(&file->name, name);
    retention->has_deleted |= is_ours(folder, name, &status) && unlinkat(folder, name, 0) == 0;
    retention->found_bytes -= file->bytes;
  }
  return true;
}

int64_t retention_step(struct retention *retention, const char *folder) {
  if (retention->phase == SWEEP_RESTING)
    return INT64_MAX;
  const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  bool goes_on = fd >= 0;
  if (goes_on && retention->phase == SWEEP_READING)
    goes_on = read_some(retention, fd);
  if (goes_on && retention->phase == SWEEP_DELETING)
    goes_on = delete_some(retention, fd);
  if (fd >= 0)
    close(fd);
  retention->cost_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
  if (goes_on)
    return STEP_PAUSE_NS;
  const int64_t rest_ns = retention->cost_ns * REST_FACTOR;
  retention_stop(retention);
  retention->rest_until_ns = clock_read_ns(CLOCK_MONOTONIC) + rest_ns;
  return INT64_MAX;
}
