#include "source/jemalloc/jemalloc.h"

#include "base/array.h"
#include "base/syscall.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "jemalloc_number reads both");

/* Weak references need no jemalloc. They make the linker export these from a program that links
 * both this library and a static jemalloc, where dlsym alone would find nothing. */
#define WEAK __attribute__((weak, visibility("default")))
extern jemalloc_control plain_control __asm__("mallctl") WEAK;
extern jemalloc_control je_control __asm__("je_mallctl") WEAK;
extern jemalloc_control rust_control __asm__("_rjem_mallctl") WEAK;
extern jemalloc_printer plain_printer __asm__("malloc_stats_print") WEAK;
extern jemalloc_printer je_printer __asm__("je_malloc_stats_print") WEAK;
extern jemalloc_printer rust_printer __asm__("_rjem_malloc_stats_print") WEAK;

static const struct {
  const char *control_name, *printer_name;
  struct jemalloc at_load;
} builds[] = {
    {"mallctl", "malloc_stats_print", {plain_control, plain_printer, "MALLOC_CONF"}},
    {"je_mallctl", "je_malloc_stats_print", {je_control, je_printer, "JE_MALLOC_CONF"}},
    {"_rjem_mallctl",
     "_rjem_malloc_stats_print",
     {rust_control, rust_printer, "_RJEM_MALLOC_CONF"}},
};

static bool flag_is_set(const struct jemalloc *jemalloc, const char *name) {
  bool value = false;
  size_t size = sizeof value;
  return jemalloc->control(name, &value, &size, NULL, 0) == 0 && value;
}

uint64_t jemalloc_number(const struct jemalloc *jemalloc, const char *name) {
  uint64_t value = 0;
  size_t size = sizeof value;
  return jemalloc->control(name, &value, &size, NULL, 0) == 0 ? value : 0;
}

static bool build_find(size_t index, struct jemalloc *out) {
  *out = builds[index].at_load;
  if (out->control == NULL) {
    *(void **)&out->control = dlsym(RTLD_DEFAULT, builds[index].control_name);
    *(void **)&out->print_stats = dlsym(RTLD_DEFAULT, builds[index].printer_name);
    dlerror(); /* the host must not find our failed look-ups there */
  }
  return out->control != NULL && out->print_stats != NULL;
}

/* Of the jemallocs in the process, gives the first that has the flag set, or else the first. */
static int find(const char *flag, struct jemalloc *out, struct error *error) {
  bool has_one = false;
  for (size_t i = 0; i < COUNT_OF(builds); i++) {
    struct jemalloc found;
    if (!build_find(i, &found))
      continue;
    const bool suits = flag_is_set(&found, flag);
    if (suits || !has_one)
      *out = found;
    if (suits)
      return 0;
    has_one = true;
  }
  if (has_one)
    return 0;
  error_set(error, ENOTSUP,
            "this process has no jemalloc: link it or run with LD_PRELOAD=libjemalloc.so.2, and "
            "set MALLOC_CONF=prof:true to profile; a static one must export mallctl and "
            "malloc_stats_print");
  return -ENOTSUP;
}

int jemalloc_find_profiler(struct jemalloc *out, struct error *error) {
  const int result = find("opt.prof", out, error);
  if (result < 0 || flag_is_set(out, "opt.prof"))
    return result;
  if (!flag_is_set(out, "config.prof"))
    return error_set(error, ENOTSUP,
                     "this jemalloc cannot profile: use one built with --enable-prof, and start "
                     "the program with %s=prof:true",
                     out->variable);
  return error_set(error, ENOTSUP,
                   "jemalloc's profiler was not enabled at start: run the program with "
                   "%s=prof:true, and add ,prof_active:false to begin switched off",
                   out->variable);
}

int jemalloc_find_stats(struct jemalloc *out, struct error *error) {
  const int result = find("config.stats", out, error);
  if (result < 0 || flag_is_set(out, "config.stats"))
    return result;
  return error_set(error, ENOTSUP,
                   "this jemalloc keeps no statistics: use one built with --enable-stats");
}

static int value_write(const struct jemalloc *jemalloc, const char *name, void *value, size_t size,
                       struct error *error) {
  const int code = jemalloc->control(name, NULL, NULL, value, size);
  return code == 0 ? 0 : error_system(error, code, "jemalloc refused %s", name);
}

int jemalloc_activate(const struct jemalloc *jemalloc, bool active, struct error *error) {
  return value_write(jemalloc, "prof.active", &active, sizeof active, error);
}

int jemalloc_set_interval(const struct jemalloc *jemalloc, uint64_t bytes, struct error *error) {
  size_t exponent = 0;
  while (exponent < 62 && bytes > (UINT64_C(3) << exponent) / 2)
    exponent++;
  if (exponent == jemalloc_number(jemalloc, "prof.lg_sample"))
    return 0;
  return value_write(jemalloc, "prof.reset", &exponent, sizeof exponent, error);
}

uint64_t jemalloc_rate_bytes(const struct jemalloc *jemalloc) {
  const uint64_t exponent = jemalloc_number(jemalloc, "prof.lg_sample");
  return flag_is_set(jemalloc, "prof.active") && exponent < 64 ? UINT64_C(1) << exponent : 0;
}

/* Whether the dump may have been cut short by RLIMIT_FSIZE. jemalloc does not report that. */
static bool is_at_size_limit(int fd) {
  struct rlimit limit;
  struct stat status;
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && fstat(fd, &status) == 0 &&
         (rlim_t)status.st_size >= limit.rlim_cur;
}

/* Dumps with SIGXFSZ blocked: a write past RLIMIT_FSIZE raises it, which would kill the host. Our
 * own wrapper of pthread_sigmask would let SIGPROF in. */
static bool dump_into(const struct jemalloc *jemalloc, int fd) {
  char path[48];
  char *argument = path;
  (void)snprintf(path, sizeof path, "/proc/thread-self/fd/%d", fd);
  sigset_t too_large, pending;
  uint64_t old_mask = 0;
  sigemptyset(&too_large);
  sigaddset(&too_large, SIGXFSZ);
  machine_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&too_large, (long)&old_mask,
                  sizeof old_mask);
  sigpending(&pending);
  const int code = jemalloc->control("prof.dump", NULL, NULL, (void *)&argument, sizeof argument);
  if (!sigismember(&pending, SIGXFSZ))
    sigtimedwait(&too_large, NULL, &(struct timespec){0});
  signals_restore(old_mask);
  return code == 0 && !is_at_size_limit(fd);
}

static int descriptor_read(int fd, struct buffer *out, struct error *error) {
  enum { STEP_BYTES = 1 << 16 };
  for (;;) {
    uint8_t *room = buffer_reserve(out, STEP_BYTES);
    if (room == NULL)
      return error_no_memory(error);
    const ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, STEP_BYTES));
    if (got <= 0)
      return got == 0 ? 0 : error_system(error, errno, "cannot read jemalloc's dump");
    out->size += (size_t)got;
  }
}

/* jemalloc dumps only to a path, and never says why it failed, so it gets a file in memory. */
int jemalloc_dump(struct buffer *out, struct error *error) {
  struct jemalloc jemalloc;
  if (jemalloc_find_profiler(&jemalloc, error) < 0)
    return -ENOTSUP;
  const int fd = memfd_create("cpuprof-jemalloc", MFD_CLOEXEC);
  if (fd < 0)
    return error_system(error, errno, "cannot make a file in memory for jemalloc's dump");
  const int result = dump_into(&jemalloc, fd)
                         ? descriptor_read(fd, out, error)
                         : error_set(error, EIO,
                                     "jemalloc could not dump its profile: it needs /proc, a free "
                                     "descriptor, and room under the limit on the size of files");
  close(fd);
  return result;
}

static void report_append(void *out, const char *text) { buffer_puts(out, text); }

int jemalloc_report(const struct jemalloc *jemalloc, const char *options, struct buffer *out,
                    struct error *error) {
  jemalloc->print_stats(report_append, out, options);
  return out->failed || out->size == 0 ? error_no_memory(error) : 0;
}

int jemalloc_refresh(const struct jemalloc *jemalloc, struct error *error) {
  uint64_t epoch = 1;
  return value_write(jemalloc, "epoch", &epoch, sizeof epoch, error);
}
