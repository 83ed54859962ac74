#include "base/file.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { LINKS_MAX = 40, TEMPORARY_ATTEMPTS = 100, TEMPORARY_STEM_MAX = 64 };

static int bytes_write(int fd, const char *bytes, size_t size) {
  while (size > 0) {
    const ssize_t written = write(fd, bytes, size);
    if (written > 0) {
      bytes += written;
      size -= (size_t)written;
    } else if (written == 0) {
      return -EIO;
    } else if (errno == EAGAIN) {
      if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1) < 0 && errno != EINTR)
        return -errno;
    } else if (errno != EINTR) {
      return -errno;
    }
  }
  return 0;
}

/* The signal of a failed write is blocked, then taken, unless the host had one pending already.
 * Our own wrapper of pthread_sigmask would let SIGPROF in. */
int file_write_all(int fd, const void *bytes, size_t size) {
  sigset_t signals, pending;
  uint64_t old_mask = 0;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  machine_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&signals, (long)&old_mask, sizeof old_mask);
  sigpending(&pending);
  const int result = bytes_write(fd, bytes, size);
  const int raised = result == -EPIPE ? SIGPIPE : SIGXFSZ;
  if ((result == -EPIPE || result == -EFBIG) && !sigismember(&pending, raised)) {
    sigemptyset(&signals);
    sigaddset(&signals, raised);
    sigtimedwait(&signals, NULL, &(struct timespec){0});
  }
  signals_restore(old_mask);
  return result;
}

ssize_t file_read_small(int directory, const char *path, char *text, size_t capacity) {
  if (capacity == 0)
    return -EINVAL;
  text[0] = '\0';
  const int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (fd < 0)
    return -errno;
  size_t length = 0;
  int code = 0;
  while (code == 0 && length < capacity - 1) {
    const ssize_t got = read(fd, text + length, capacity - 1 - length);
    if (got == 0)
      break;
    if (got > 0)
      length += (size_t)got;
    else if (errno != EINTR)
      code = errno;
  }
  close(fd);
  text[length] = '\0';
  return code != 0 ? -code : (ssize_t)length;
}

int file_make_absolute(const char *path, char *absolute, size_t capacity) {
  size_t length = 0;
  if (path[0] != '/') {
    if (getcwd(absolute, capacity) == NULL)
      return errno == ERANGE ? -ENAMETOOLONG : -errno;
    length = strlen(absolute);
    if (length > 1)
      absolute[length++] = '/';
  }
  return memccpy(absolute + length, path, '\0', capacity - length) != NULL ? 0 : -ENAMETOOLONG;
}

int file_create_temporary(int directory, const char *target, char name[FILE_TEMPORARY_NAME_MAX]) {
  static _Atomic uint64_t serial; /* relaxed: it only has to differ between calls */
  int stem = (int)strnlen(target, TEMPORARY_STEM_MAX);
  while (stem > 0 && ((unsigned char)target[stem] & 0xc0) == 0x80)
    stem--; /* some file systems refuse half a UTF-8 character */
  for (int attempt = 0; attempt < TEMPORARY_ATTEMPTS; attempt++) {
    const uint64_t unique[] = {(uint64_t)getpid(), (uint64_t)clock_read_ns(CLOCK_REALTIME),
                               atomic_fetch_add_explicit(&serial, 1, memory_order_relaxed)};
    (void)snprintf(name, FILE_TEMPORARY_NAME_MAX, ".%.*s.%08" PRIx32 ".tmp", stem, target,
                   (uint32_t)hash_bytes(unique, sizeof(unique), 0));
    const int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
      return fd;
    if (errno != EEXIST && errno != EINTR)
      return -errno;
  }
  return -EEXIST;
}

/* Moves the target to `path`, which is relative to its directory and is cut at its last slash. */
static int target_move(struct file_target *target, char *path) {
  char *slash = strrchr(path, '/');
  const char *name = slash != NULL ? slash + 1 : path;
  const size_t length = strlen(name);
  if (length == 0)
    return slash != NULL ? -EISDIR : -ENOENT;
  if (length >= sizeof(target->name))
    return -ENAMETOOLONG;
  memcpy(target->name, name, length + 1);
  if (slash != NULL)
    slash[1] = '\0';
  const int directory =
      openat(target->directory, slash != NULL ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (directory < 0)
    return -errno;
  file_target_close(target);
  target->directory = directory;
  return 0;
}

static bool directory_is_proc(int directory) {
  struct statfs system;
  return fstatfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* `path` has room for PATH_MAX bytes, and is overwritten. */
static int target_resolve(struct file_target *target, char *path) {
  for (int links = 0; links <= LINKS_MAX; links++) {
    const int result = target_move(target, path);
    if (result < 0)
      return result;
    struct stat status;
    if (fstatat(target->directory, target->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      return errno == ENOENT ? 0 : -errno;
    if (S_ISDIR(status.st_mode))
      return -EISDIR;
    /* A link in /proc stands for an open file, which a rename would take from its owner. */
    if (!S_ISLNK(status.st_mode) || directory_is_proc(target->directory)) {
      target->mode = status.st_mode;
      target->is_stream = !S_ISREG(status.st_mode);
      return 0;
    }
    /* Reading a link by hand must not get round the kernel's refusal to follow it. */
    if (fstatat(target->directory, target->name, &status, 0) != 0 && errno != ENOENT)
      return -errno;
    const ssize_t length = readlinkat(target->directory, target->name, path, PATH_MAX - 1);
    if (length < 0)
      return -errno;
    path[length] = '\0';
  }
  return -ELOOP;
}

int file_target_open(struct file_target *target, const char *path) {
  *target = (struct file_target){.directory = AT_FDCWD};
  const size_t length = strlen(path);
  if (length >= PATH_MAX)
    return -ENAMETOOLONG;
  char *scratch = memory_alloc(PATH_MAX);
  if (scratch == NULL)
    return -ENOMEM;
  memcpy(scratch, path, length + 1);
  const int result = target_resolve(target, scratch);
  memory_free(scratch);
  if (result < 0)
    file_target_close(target);
  return result;
}

void file_target_close(struct file_target *target) {
  if (target->directory >= 0)
    close(target->directory);
  target->directory = AT_FDCWD;
}

/* For /dev/stdout and its like, the descriptor of ours that is meant; otherwise -1. Using it keeps
 * the host's file offset right, and works for sockets, which cannot be opened by name. */
static int target_own_descriptor(const struct file_target *target) {
  int fd = 0;
  for (const char *digit = target->name; *digit != '\0'; digit++) {
    if (*digit < '0' || *digit > '9' || fd >= INT_MAX / 10)
      return -1;
    fd = fd * 10 + (*digit - '0');
  }
  struct stat named, own;
  const bool same = S_ISLNK(target->mode) && fstat(fd, &own) == 0 &&
                    fstatat(target->directory, target->name, &named, 0) == 0 &&
                    named.st_dev == own.st_dev && named.st_ino == own.st_ino;
  return same ? fd : -1;
}

/* Some file systems report a full disk only on close. */
static int descriptor_fill_and_close(int fd, const void *bytes, size_t size) {
  const int result = file_write_all(fd, bytes, size);
  return close(fd) != 0 && result == 0 && errno != EINTR ? -errno : result;
}

static int target_stream(const struct file_target *target, const void *bytes, size_t size) {
  int fd = target_own_descriptor(target);
  if (fd >= 0)
    return file_write_all(fd, bytes, size);
  /* Without O_NONBLOCK, a pipe that nobody reads would hang the host. */
  fd = openat(target->directory, target->name,
              O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  return fd < 0 ? -errno : descriptor_fill_and_close(fd, bytes, size);
}

static int target_replace(const struct file_target *target, const void *bytes, size_t size) {
  char name[FILE_TEMPORARY_NAME_MAX];
  const int fd = file_create_temporary(target->directory, target->name, name);
  if (fd < 0)
    return fd;
  if (target->mode != 0)
    (void)fchmod(fd, target->mode & 0777); /* not every file system has modes */
  int result = descriptor_fill_and_close(fd, bytes, size);
  if (result == 0 && renameat(target->directory, name, target->directory, target->name) != 0)
    result = -errno;
  if (result < 0)
    unlinkat(target->directory, name, 0);
  return result;
}

int file_write(const char *path, const void *bytes, size_t size, struct error *error) {
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  struct file_target target;
  int result = file_target_open(&target, path);
  if (result == 0) {
    result = target.is_stream ? target_stream(&target, bytes, size)
                              : target_replace(&target, bytes, size);
    file_target_close(&target);
  }
  pthread_setcancelstate(cancel_state, NULL);
  return result < 0 ? error_system(error, -result, "cannot write %s", path) : 0;
}
