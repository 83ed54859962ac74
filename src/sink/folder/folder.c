#include "sink/folder/folder.h"

#include "base/file.h"
#include "base/lock.h"
#include "process/warning.h"
#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct lock control;
static bool is_started; /* under `control` */

/* The collector's while the sink is added, and otherwise under `control`. */
static struct {
  char path[PATH_MAX - WINDOW_NAME_MAX]; /* absolute, as the host may change directory */
  struct retention retention;
  uint32_t token;
  bool has_warned;
} folder;

/* Makes its parents too. */
static int make_folder(struct error *error) {
  for (char *at = folder.path; (at = strchr(at + 1, '/')) != NULL;) {
    *at = '\0';
    mkdir(folder.path, 0777); /* a failure that matters shows below */
    *at = '/';
  }
  if (mkdir(folder.path, 0777) != 0 && errno != EEXIST)
    return error_system(error, errno, "cannot create the folder %s", folder.path);
  struct stat status;
  if (stat(folder.path, &status) == 0 && !S_ISDIR(status.st_mode))
    return error_system(error, ENOTDIR, "cannot write windows to %s", folder.path);
  if (faccessat(AT_FDCWD, folder.path, W_OK | X_OK, AT_EACCESS) != 0)
    return error_system(error, errno, "cannot write windows to %s", folder.path);
  return 0;
}

/* Two processes would have to agree in both clocks to the nanosecond. */
static void draw_token(void) {
  const int64_t now_ns[] = {clock_read_ns(CLOCK_MONOTONIC), clock_read_ns(CLOCK_THREAD_CPUTIME_ID)};
  folder.token = (uint32_t)hash_bytes(now_ns, sizeof now_ns, 0);
}

static int write_bytes(const struct window *window, const struct buffer *bytes,
                       struct error *error) {
  static char path[PATH_MAX];
  const struct window_name name = {.start_ns = window->start_ns,
                                   .length_ms = (window->end_ns - window->start_ns) / NS_PER_MS,
                                   .pid = (uint32_t)getpid(),
                                   .token = folder.token,
                                   .kind = window->kind,
                                   .is_last = window->is_last};
  window_name_format(&name, stpcpy(stpcpy(path, folder.path), "/"));
  int result = file_write(path, bytes->data, bytes->size, error);
  if (result == -ENOENT && make_folder(NULL) == 0) /* someone has cleared up */
    result = file_write(path, bytes->data, bytes->size, error);
  return result;
}

static void take(const struct window *window) {
  struct error error;
  struct buffer bytes = {0};
  int result = output_encode(window->profile, FORMAT_PPROF_ZSTD, &bytes, &error);
  if (result == 0)
    result = write_bytes(window, &bytes, &error);
  if (result < 0 && !folder.has_warned) {
    struct error warning;
    error_set(&warning, -result, "%s; windows are dropped until that changes", error.text);
    warn_user(&warning);
    folder.has_warned = true;
  }
  retention_note_write(&folder.retention, bytes.size);
  retention_step(&folder.retention, folder.path); /* there may be no further pass */
  buffer_free(&bytes);
}

static int64_t pass(int64_t now_ns) {
  (void)now_ns;
  return retention_step(&folder.retention, folder.path);
}

static struct window_sink sink = {.take = take, .pass = pass};

static int set_path(const char *path, struct error *error) {
  size_t used = 0;
  if (path[0] != '/') {
    if (getcwd(folder.path, sizeof folder.path - 1) == NULL)
      return error_system(error, errno, "cannot find the working folder for %.200s", path);
    used = strlen(folder.path);
    folder.path[used++] = '/';
  }
  if (memccpy(folder.path + used, path, '\0', sizeof folder.path - used) == NULL)
    return error_system(error, ENAMETOOLONG, "cannot write windows to %.200s", path);
  return 0;
}

static int start(const char *path, const struct window_options *options,
                 struct retention_limits limits, struct error *error) {
  if (is_started)
    return error_set(error, EBUSY, "windows are being written to a folder already");
  folder.retention.limits = limits;
  folder.has_warned = false;
  draw_token();
  int result = set_path(path, error);
  if (result == 0)
    result = make_folder(error);
  if (result == 0)
    result = windows_add_sink(&sink, options, error);
  is_started = result == 0;
  return result;
}

int window_folder_start(const char *path, const struct window_options *options,
                        struct retention_limits limits, struct error *error) {
  /* The loader's lock must come before ours: a constructor that holds it may be calling us. */
  int result = windows_prepare(error);
  if (result < 0)
    return result;
  lock_acquire(&control);
  result = start(path, options, limits, error);
  lock_release(&control);
  return result;
}

int window_folder_stop(struct error *error) {
  lock_acquire(&control);
  const bool was_started = is_started && windows_remove_sink(&sink);
  is_started = false;
  retention_stop(&folder.retention);
  lock_release(&control);
  return was_started ? 0 : error_set(error, ESRCH, "no windows are being written to a folder");
}

void window_folder_inherit(void) {
  control = (struct lock){0};
  is_started = windows_have_sink(&sink);
  draw_token();
  const int64_t rest_until_ns = folder.retention.rest_until_ns;
  retention_stop(&folder.retention);
  folder.retention.rest_until_ns = rest_until_ns;
}
