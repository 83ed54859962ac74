#include "sink/folder/folder.h"

#include "base/bulky.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "process/warning.h"
#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct folder_sink {
  struct sink sink;                      /* first, so that a pointer to it is one to the whole */
  char path[PATH_MAX - WINDOW_NAME_MAX]; /* absolute, as the host may change directory */
  struct retention retention;
  uint32_t token;
  bool has_warned;
};

/* Creates the folder and its parents, and checks that it is writable. */
static int make_folder(char *path, struct error *error) {
  for (char *at = path; (at = strchr(at + 1, '/')) != NULL;) {
    *at = '\0';
    mkdir(path, 0777); /* a failure that matters shows below */
    *at = '/';
  }
  if (mkdir(path, 0777) != 0 && errno != EEXIST)
    return error_system(error, errno, "cannot create the folder %s", path);
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
    return error_system(error, ENOTDIR, "cannot write windows to %s", path);
  if (faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) != 0)
    return error_system(error, errno, "cannot write windows to %s", path);
  return 0;
}

/* To draw the same token, two processes would have to agree in both clocks to the nanosecond. */
static uint32_t draw_token(void) {
  const int64_t now_ns[] = {clock_read_ns(CLOCK_MONOTONIC), clock_read_ns(CLOCK_THREAD_CPUTIME_ID)};
  return (uint32_t)hash_bytes(now_ns, sizeof now_ns, 0);
}

static int write_bytes(struct folder_sink *folder, const struct delivery *delivery,
                       const struct buffer *bytes, struct error *error) {
  static char path[PATH_MAX] BULKY;
  const struct window_name name = {.start_ns = delivery->profile->time_ns,
                                   .length_ms = delivery->profile->duration_ns / NS_PER_MS,
                                   .pid = (uint32_t)getpid(),
                                   .token = folder->token,
                                   .kind = delivery->kind,
                                   .is_last = delivery->occasion != OCCASION_SCHEDULE};
  window_name_format(&name, stpcpy(stpcpy(path, folder->path), "/"));
  int result = file_write(path, bytes->data, bytes->size, error);
  if (result == -ENOENT && make_folder(folder->path, NULL) == 0) /* someone has removed it */
    result = file_write(path, bytes->data, bytes->size, error);
  return result;
}

static int64_t pass(struct sink *sink) {
  struct folder_sink *folder = (struct folder_sink *)sink;
  return retention_step(&folder->retention, folder->path);
}

/* Warns of a failure here and returns 0, so that the warning can say that windows are dropped. */
static int take(struct sink *sink, const struct delivery *delivery, struct error *error) {
  struct folder_sink *folder = (struct folder_sink *)sink;
  struct buffer bytes = {0};
  int result = output_encode(delivery->profile, FORMAT_PPROF_ZSTD, &bytes, error);
  if (result == 0)
    result = write_bytes(folder, delivery, &bytes, error);
  if (result < 0 && !folder->has_warned) {
    struct error warning;
    error_set(&warning, -result, "%s; windows are dropped until that changes", error->text);
    warn_user(&warning);
    folder->has_warned = true;
  }
  retention_note_write(&folder->retention, bytes.size);
  pass(sink); /* this may be the last window, with no later pass */
  buffer_free(&bytes);
  return 0;
}

/* A child begins with no sweep under way. */
static void inherit(struct sink *sink) {
  struct folder_sink *folder = (struct folder_sink *)sink;
  const int64_t rest_until_ns = folder->retention.rest_until_ns;
  folder->token = draw_token();
  retention_stop(&folder->retention);
  folder->retention.rest_until_ns = rest_until_ns;
}

static void folder_free(struct sink *sink) {
  retention_stop(&((struct folder_sink *)sink)->retention);
  memory_free(sink);
}

const struct sink_type folder_sink_type = {NULL, take, pass, inherit, folder_free};

int folder_sink_create(const char *path, struct retention_limits limits, struct sink **out,
                       struct error *error) {
  struct folder_sink *folder = memory_alloc(sizeof *folder);
  if (folder == NULL)
    return error_no_memory(error);
  folder->sink = (struct sink){.type = &folder_sink_type, .detail = DETAIL_NAMES};
  folder->retention.limits = limits;
  folder->token = draw_token();
  int result = file_make_absolute(path, folder->path, sizeof folder->path);
  result = result < 0 ? error_system(error, -result, "cannot write windows to %.200s", path)
                      : make_folder(folder->path, error);
  if (result == 0)
    *out = &folder->sink;
  else
    memory_free(folder);
  return result;
}
