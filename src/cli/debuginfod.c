/* libdebuginfod is loaded only when there is something to fetch, and in a child process. The time
 * limit can then be kept whatever the network does. Cancelling a download through the library would
 * not do: some versions then remember the file as one that no server has. */
#include "cli/debuginfod.h"

#include "base/clock.h"
#include "base/environment.h"
#include "cli/command.h"
#include "cli/errand.h"
#include "cli/gaps.h"
#include "elf/image.h"
#include "format/text.h"
#include "report/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { LIMIT_S = 30, LIMIT_MAX_S = 1000000, MODULES_MAX = 256 };

/* The library's functions are declared here, so that the build does not need its header. */
struct client;
typedef int find_function(struct client *, const char *build_id, int zero_for_hex, char **path);
typedef int progress_function(struct client *, long done, long total);

/* The parent fills in the modules, and the child the rest. The parent reads the atomics for
 * display, with no ordering, and the others once the child is gone. */
static struct fetch {
  const struct gap *modules[MODULES_MAX];
  size_t count;
  _Atomic size_t current;
  _Atomic long done_bytes, total_bytes;
  int results[MODULES_MAX]; /* 0, or a negative errno value */
  char cache[PATH_MAX];     /* empty until a file has come */
  struct error load_failure;
} *fetch;

bool debuginfod_is_wanted(void) {
  const char *urls = environment_text("DEBUGINFOD_URLS");
  return urls != NULL && urls[strspn(urls, " ")] != '\0';
}

static int note_progress(struct client *client, long done, long total) {
  (void)client;
  atomic_store_explicit(&fetch->done_bytes, done, memory_order_relaxed);
  atomic_store_explicit(&fetch->total_bytes, total, memory_order_relaxed);
  return 0;
}

/* dwz moves what several debug files share into another. The link to it is a path and a build id.
 */
static bool read_shared_id(int fd, char id[2 * BUILD_ID_MAX + 1]) {
  const off_t size = lseek(fd, 0, SEEK_END);
  const struct elf_source source = elf_source_of_file(fd, size > 0 ? (uint64_t)size : 0);
  struct elf_image image;
  if (elf_image_load(&image, &source) < 0)
    return false;
  const Elf64_Shdr *section = elf_image_section_named(&image, ".gnu_debugaltlink");
  char link[PATH_MAX + BUILD_ID_MAX];
  size_t length = 0;
  if (section != NULL && section->sh_size <= sizeof link &&
      elf_source_read(&source, section->sh_offset, link, section->sh_size))
    for (size_t at = strnlen(link, section->sh_size) + 1;
         at < section->sh_size && length < BUILD_ID_MAX; at++)
      (void)snprintf(id + 2 * length++, 3, "%02x", (uint8_t)link[at]);
  elf_image_free(&image);
  return length > 0;
}

/* The library keeps a file at CACHE/ID/debuginfo. */
static void note_cache(char *path) {
  for (int level = 0; level < 2; level++) {
    char *slash = strrchr(path, '/');
    if (slash != NULL)
      *slash = '\0';
  }
  (void)snprintf(fetch->cache, sizeof fetch->cache, "%s", path);
}

static int fetch_module(find_function *find, struct client *client, const char *build_id) {
  char *path = NULL, shared_id[2 * BUILD_ID_MAX + 1];
  const int fd = find(client, build_id, 0, &path);
  if (fd < 0)
    return fd;
  note_cache(path);
  free(path);
  const int shared_fd = read_shared_id(fd, shared_id) ? find(client, shared_id, 0, NULL) : -ENOENT;
  close(fd);
  if (shared_fd >= 0)
    close(shared_fd);
  return shared_fd >= 0 || shared_fd == -ENOENT ? 0 : shared_fd;
}

static void fetch_all(void *context) {
  (void)context;
  /* The library would apply the limit to each file, and report it as a failure of another kind. */
  unsetenv("DEBUGINFOD_MAXTIME");
  void *library = dlopen(DEBUGINFOD_LIBRARY, RTLD_LAZY);
  if (library == NULL) {
    error_set(&fetch->load_failure, 0, "%s", dlerror());
    return;
  }
  struct client *(*begin)(void) = dlsym(library, "debuginfod_begin");
  find_function *find = dlsym(library, "debuginfod_find_debuginfo");
  void (*set_progress)(struct client *, progress_function *) =
      dlsym(library, "debuginfod_set_progressfn");
  struct client *client = begin != NULL && find != NULL && set_progress != NULL ? begin() : NULL;
  if (client == NULL) {
    error_set(&fetch->load_failure, 0, "%s does not start", DEBUGINFOD_LIBRARY);
    return;
  }
  set_progress(client, note_progress);
  for (size_t i = 0; i < fetch->count; i++) {
    note_progress(client, 0, 0);
    atomic_store_explicit(&fetch->current, i, memory_order_relaxed);
    fetch->results[i] = fetch_module(find, client, fetch->modules[i]->build_id);
  }
}

static void show_progress(void *context) {
  (void)context;
  const size_t current = atomic_load_explicit(&fetch->current, memory_order_relaxed);
  const long done = atomic_load_explicit(&fetch->done_bytes, memory_order_relaxed);
  const long total = atomic_load_explicit(&fetch->total_bytes, memory_order_relaxed);
  struct buffer amount = {0};
  if (total > 0 && done <= total) {
    buffer_puts(&amount, ", ");
    text_percent(&amount, done, total, 0);
    buffer_puts(&amount, " of ");
    text_quantity(&amount, total, "bytes", 0);
  }
  progress_show("Fetching %zu/%zu: %.20s%s", current + 1, fetch->count,
                basename(fetch->modules[current]->path), buffer_terminate(&amount) ?: "");
  buffer_free(&amount);
}

/* 0 stands for no limit, as it does for the library. */
static int64_t limit_read_s(void) {
  const char *text = environment_text("DEBUGINFOD_MAXTIME");
  uint64_t seconds = LIMIT_S;
  if (text != NULL && !text_is_decimal(text_of(text), &seconds)) {
    command_warn("DEBUGINFOD_MAXTIME is '%s', not a number of seconds; using %d", text, LIMIT_S);
    seconds = LIMIT_S;
  }
  return seconds == 0 || seconds > LIMIT_MAX_S ? LIMIT_MAX_S : (int64_t)seconds;
}

/* That no server has a file is usual, and gets no warning. Returns whether all went well. */
static bool warn_of_failure(int result, int64_t limit_s) {
  const char *current = basename(fetch->modules[fetch->current]->path);
  size_t failed = 0;
  while (failed < fetch->count &&
         (fetch->results[failed] == 0 || fetch->results[failed] == -ENOENT))
    failed++;
  if (fetch->load_failure.text[0] != '\0')
    command_warn("DEBUGINFOD_URLS is ignored (%s): install libdebuginfod1 (Debian, Ubuntu) or "
                 "elfutils-debuginfod-client (Fedora)",
                 fetch->load_failure.text);
  else if (result == -ETIMEDOUT)
    command_warn("stopped fetching debug files after %d s, at that of %s: set DEBUGINFOD_MAXTIME "
                 "to allow more",
                 (int)limit_s, current);
  else if (result < 0)
    command_warn("stopped fetching debug files at that of %s: %s", current,
                 result == -ECHILD ? "the process that fetches them died" : strerror(-result));
  else if (failed < fetch->count)
    command_warn("cannot fetch the debug file of %s by DEBUGINFOD_URLS: %s",
                 basename(fetch->modules[failed]->path), strerror(-fetch->results[failed]));
  else if (strchr(fetch->cache, ':') != NULL)
    command_warn("cannot use the debug files in %s, as that path has a colon: set "
                 "DEBUGINFOD_CACHE_PATH",
                 fetch->cache);
  else
    return true;
  return false;
}

/* A build id goes into a URL and a path, and the profile may be anyone's. */
static bool is_build_id(const char *text) {
  const size_t length = strspn(text, "0123456789abcdef");
  return text[length] == '\0' && length > 2 && length <= (size_t)2 * BUILD_ID_MAX;
}

static void choose_modules(const struct gaps *gaps, bool wants_lines, const char *folders) {
  for (size_t i = 0; i < gaps->modules.count && fetch->count < MODULES_MAX; i++) {
    const struct gap *gap = &gaps->modules.items[i];
    if (!gap->has_a_line && (gap->lacks_a_name || wants_lines) && is_build_id(gap->build_id) &&
        !gap_has_debug_file(gap, folders))
      fetch->modules[fetch->count++] = gap;
  }
}

/* A command may read many profiles. They share the time, and a failure is told only once. */
static void fetch_chosen(void) {
  static int64_t limit_s, spent_ns;
  static bool has_warned;
  limit_s = limit_s ?: limit_read_s();
  const int64_t start_ns = clock_read_ns(CLOCK_MONOTONIC);
  progress_end();
  const int result =
      errand_run(&(struct errand){.work = fetch_all,
                                  .watch = show_progress,
                                  .deadline_ns = start_ns + limit_s * NS_PER_S - spent_ns});
  spent_ns += clock_read_ns(CLOCK_MONOTONIC) - start_ns;
  has_warned = has_warned || !warn_of_failure(result, limit_s);
}

const char *debuginfod_fetch(const struct profile *profile, bool wants_lines, const char *folders) {
  if (!debuginfod_is_wanted())
    return NULL;
  struct gaps gaps;
  fetch = fetch ?: errand_share(sizeof *fetch);
  if (!gaps_find(profile, &gaps) || fetch == NULL) {
    gaps_free(&gaps);
    command_no_memory();
    return NULL;
  }
  memset(fetch, 0, sizeof *fetch);
  choose_modules(&gaps, wants_lines, folders);
  if (fetch->count > 0)
    fetch_chosen();
  gaps_free(&gaps);
  return fetch->cache[0] != '\0' && strchr(fetch->cache, ':') == NULL ? fetch->cache : NULL;
}
