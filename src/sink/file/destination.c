#include "sink/file/destination.h"

#include "format/format.h"
#include "process/collector.h"
#include "process/warning.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_COUNTERS = 100000 };

/* Forgets the descriptors, unclosed, if the collector's descriptor table has been replaced. */
static void check_table(struct destination *destination) {
  if (destination->table_number != collector_table_number()) {
    destination->table_number = collector_table_number();
    destination->target.directory = AT_FDCWD;
    destination->fd = -1;
  }
}

void destination_inherit(struct destination *destination) {
  destination->is_first = false;
  destination->name[0] = '\0';
  destination->serial = destination->serial < 0 ? -1 : 0;
}

int destination_init(struct destination *destination, const char *name, const char *path,
                     struct error *error) {
  *destination =
      (struct destination){.is_first = true, .serial = -1, .target.directory = AT_FDCWD, .fd = -1};
  const int result = file_make_absolute(path, destination->pattern, sizeof destination->pattern);
  if (result == -ENAMETOOLONG)
    return error_set(error, ENAMETOOLONG, "the path in %s is too long", name);
  return result < 0 ? error_system(error, -result,
                                   "%s is relative, and the current folder is unknown", name)
                    : 0;
}

void destination_copy(struct destination *to, const struct destination *from) {
  *to = *from;
  check_table(to);
  if (to->target.directory >= 0)
    to->target.directory = fcntl(to->target.directory, F_DUPFD_CLOEXEC, 0);
}

static void close_file(struct destination *destination) {
  check_table(destination);
  if (destination->fd >= 0)
    close(destination->fd);
  destination->fd = -1;
}

void destination_close(struct destination *destination) {
  close_file(destination);
  file_target_close(&destination->target);
}

void destination_leave_file(struct destination *destination) {
  close_file(destination);
  destination->name[0] = '\0';
}

static const char *expand(const char *pattern, struct buffer *path) {
  for (const char *at; (at = strstr(pattern, "%p")) != NULL; pattern = at + 2)
    buffer_printf(path, "%.*s%d", (int)(at - pattern), pattern, getpid());
  buffer_append(path, pattern, strlen(pattern) + 1);
  return path->failed ? NULL : (const char *)path->data;
}

static int fail(const struct destination *destination, int result, struct error *error) {
  return error_system(error, -result, "cannot write %s", destination->pattern);
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

static int open_pattern(const struct destination *destination, struct file_target *target) {
  struct buffer buffer = {0};
  const char *path = expand(destination->pattern, &buffer);
  const int result = path != NULL ? file_target_open(target, path) : -ENOMEM;
  buffer_free(&buffer);
  return result;
}

static int open_target(struct destination *destination) {
  check_table(destination);
  if (destination->target.directory >= 0)
    return 0;
  stat("/", &destination->root);
  return open_pattern(destination, &destination->target);
}

/* The folder may have been removed or renamed, and made again. After a chroot, though, the path has
 * another meaning, and the open folder is still the right one. */
static void follow_path(struct destination *destination) {
  struct stat root, held, named;
  struct file_target target;
  check_table(destination);
  if (destination->target.directory < 0 || destination->target.is_stream || stat("/", &root) != 0 ||
      !is_same_file(&root, &destination->root) || open_pattern(destination, &target) < 0)
    return;
  if (fstat(destination->target.directory, &held) == 0 && fstat(target.directory, &named) == 0 &&
      !is_same_file(&held, &named)) {
    destination_close(destination);
    destination_leave_file(destination);
  }
  file_target_close(&target);
}

/* Keeps descriptors open only in our own table. The host could close one and reuse its number. */
static void close_unless_private(struct destination *destination) {
  if (!collector_has_own_descriptors())
    destination_close(destination);
}

int destination_open(struct destination *destination, bool *is_stream, struct error *error) {
  const int result = open_target(destination);
  *is_stream = result == 0 && destination->target.is_stream;
  close_unless_private(destination);
  return result < 0 ? fail(destination, result, error) : 0;
}

/* Attempt 0 is the plain name, 1 adds the process id, and later ones a counter too. */
static int name_for(const struct destination *destination, int attempt, char name[NAME_MAX + 1]) {
  const char *plain = destination->target.name;
  const char *extension = destination->has_pid_last ? strchr(plain, '\0') : format_extension(plain);
  char pid[16] = "";
  char counter[16] = "";
  char serial[16] = "";
  if (attempt > 0 && strstr(destination->pattern, "%p") == NULL)
    snprintf(pid, sizeof pid, "_%d", getpid());
  if (attempt > 1)
    snprintf(counter, sizeof counter, "_%d", attempt - 1);
  if (destination->serial >= 0)
    snprintf(serial, sizeof serial, ".%d", destination->serial);
  return snprintf(name, NAME_MAX + 1, "%.*s%s%s%s%s", (int)(extension - plain), plain, pid, counter,
                  extension, serial) > NAME_MAX
             ? -ENAMETOOLONG
             : 0;
}

static int rename_if_free(int folder, const char *from, const char *to) {
  if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
    return 0;
  if (errno != EINVAL && errno != ENOSYS)
    return -errno;
  /* The file system lacks RENAME_NOREPLACE, so check first and then rename. */
  if (faccessat(folder, to, F_OK, 0) == 0)
    return -EEXIST;
  return renameat(folder, from, folder, to) == 0 ? 0 : -errno;
}

/* Replaces the file of an earlier run, unless a live writer has it locked. Holding the lock during
 * the rename keeps out another process that is doing the same. */
static int rename_over_stale(int folder, const char *from, const char *to) {
  struct stat locked;
  struct stat named;
  const int fd = openat(folder, to, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  int result = 0;
  if (fd >= 0 &&
      ((flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || fstat(fd, &locked) != 0 ||
       fstatat(folder, to, &named, 0) != 0 || locked.st_ino != named.st_ino))
    result = -EEXIST;
  else if (renameat(folder, from, folder, to) != 0)
    result = errno == EPERM ? -EEXIST : -errno;
  if (fd >= 0)
    close(fd);
  return result;
}

static int claim_name(struct destination *destination, const char *temporary) {
  const int folder = destination->target.directory;
  const bool takes_plain = destination->is_first && !destination->always_has_pid &&
                           strstr(destination->pattern, "%p") == NULL;
  char name[NAME_MAX + 1];
  int result = -EEXIST;
  for (int attempt = !takes_plain; result == -EEXIST && attempt < MOST_COUNTERS; attempt++) {
    result = name_for(destination, attempt, name);
    if (result == 0)
      result = rename_if_free(folder, temporary, name);
    if (result == -EEXIST && attempt == 0)
      result = rename_over_stale(folder, temporary, name);
  }
  if (result == 0)
    memcpy(destination->name, name, sizeof name);
  return result;
}

/* Leaves our file if another has taken its name, or if something has written into it. gperftools
 * does that: it truncates the file at its path, and knows nothing of our lock. */
static void leave_if_taken_over(struct destination *destination) {
  const struct stat *written = &destination->written;
  struct stat now;
  if (destination->name[0] == '\0' ||
      fstatat(destination->target.directory, destination->name, &now, 0) != 0)
    return;
  if (is_same_file(&now, written)) {
    if (now.st_size == written->st_size)
      return;
    struct error error;
    error_set(&error, EBUSY,
              "another writer, such as gperftools, has changed %s, so our file's name gets the "
              "process id; use CPUPROFILE_CPU to keep gperftools idle",
              destination->name);
    warn_user(&error);
  }
  destination->is_first = false;
  destination_leave_file(destination);
}

/* Uses RENAME_EXCHANGE, which avoids the flush that ext4 starts when a rename replaces a file. */
static int replace_own(const struct destination *destination, const char *temporary) {
  const int folder = destination->target.directory;
  if (renameat2(folder, temporary, folder, destination->name, RENAME_EXCHANGE) == 0) {
    unlinkat(folder, temporary, 0);
    return 0;
  }
  return renameat(folder, temporary, folder, destination->name) == 0 ? 0 : -errno;
}

static int write_by_rename(struct destination *destination, const struct buffer *bytes) {
  const int folder = destination->target.directory;
  char temporary[FILE_TEMPORARY_NAME_MAX];
  struct stat written;
  const int fd = file_create_temporary(folder, destination->target.name, temporary);
  if (fd < 0)
    return fd;
  if (destination->target.mode != 0) /* a file that the user made private stays so */
    (void)fchmod(fd, (destination->target.mode & 0777) | S_IWUSR);
  (void)flock(fd, LOCK_EX | LOCK_NB);
  int result = file_write_all(fd, bytes->data, bytes->size);
  if (result == 0 && fstat(fd, &written) != 0)
    result = -errno;
  if (result == 0)
    leave_if_taken_over(destination);
  if (result == 0)
    result = destination->name[0] != '\0' ? replace_own(destination, temporary)
                                          : claim_name(destination, temporary);
  if (result < 0) {
    unlinkat(folder, temporary, 0);
    close(fd);
    return result;
  }
  close_file(destination);
  destination->fd = fd;
  destination->written = written;
  return 0;
}

static int write_in_place(int fd, const struct buffer *bytes) {
  /* Reserve the space first: running out halfway would spoil the old contents. */
  if (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes->size + 1) != 0 && errno != EOPNOTSUPP)
    return -errno;
  const int result =
      lseek(fd, 0, SEEK_SET) == 0 ? file_write_all(fd, bytes->data, bytes->size) : -errno;
  return result == 0 && ftruncate(fd, (off_t)bytes->size) != 0 ? -errno : result;
}

static int write_stream(const struct destination *destination, const struct buffer *bytes) {
  struct buffer buffer = {0};
  const char *path = expand(destination->pattern, &buffer);
  const int result = path != NULL ? file_write(path, bytes->data, bytes->size, NULL) : -ENOMEM;
  buffer_free(&buffer);
  return result;
}

int destination_write(struct destination *destination, const struct buffer *bytes,
                      struct error *error) {
  follow_path(destination);
  int result = open_target(destination);
  if (result == 0)
    result = destination->target.is_stream ? write_stream(destination, bytes)
                                           : write_by_rename(destination, bytes);
  if (result == -EACCES || result == -EPERM || result == -EMFILE || result == -EOVERFLOW) {
    leave_if_taken_over(destination);
    if (destination->fd >= 0) {
      result = write_in_place(destination->fd, bytes);
      (void)fstat(destination->fd, &destination->written);
    }
  }
  close_unless_private(destination);
  return result < 0 ? fail(destination, result, error) : 0;
}
