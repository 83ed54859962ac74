/* cpuprof doctor: what this machine allows, and what that means for a profile. */
#include "base/clock.h"
#include "base/file.h"
#include "base/private_file.h"
#include "base/status_field.h"
#include "base/utf8.h"
#include "cli/command.h"
#include "cli/debuginfod.h"
#include "compat/libc.h"
#include "source/cpu/perf_trial.h"
#include "source/outside/permits.h"
#include "source/outside/poller.h"
#include "symbol/lines.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AMPLE_LIMIT = 1024 };

__attribute__((format(printf, 4, 5))) static void
put_finding(struct buffer *out, const char *topic, const char *meaning, const char *format, ...) {
  buffer_printf(out, "%-15s", topic);
  const size_t start = out->size;
  va_list values;
  va_start(values, format);
  buffer_vprintf(out, format, values);
  va_end(values);
  utf8_make_tail_harmless(out, start);
  buffer_printf(out, "\n%15s%s\n", "", meaning);
}

static void check_tick(struct buffer *out) {
  struct timespec step = {0, 0}; /* the coarse clock moves once a tick */
  const char *meaning = "CPU timers sample no faster than this. Higher rates need the perf clock.";
  if (clock_getres(CLOCK_MONOTONIC_COARSE, &step) == 0 && step.tv_nsec >= NS_PER_MS / 2)
    put_finding(out, "tick rate", meaning, "%ld Hz", (NS_PER_S + step.tv_nsec / 2) / step.tv_nsec);
  else
    put_finding(out, "tick rate", meaning, "unknown; 100 Hz is assumed");
}

/* Why the perf clock cannot be had, or NULL. */
static const char *try_perf(void) {
  char program[PATH_MAX];
  const int result = private_file_find(PERF_TRIAL_PROGRAM, program, NULL) == 0
                         ? perf_trial_run(program)
                         : PERF_TRIAL_NOT_RUN;
  if (result == PERF_TRIAL_NOT_RUN)
    return PERF_TRIAL_PROGRAM " could not be run to try it";
  if (result == PERF_TRIAL_KILLED)
    return "asking for it kills the process";
  return result != 0 ? strerror(result) : NULL;
}

/* Why the library's threads cannot have descriptors of their own, or NULL. A child tries it,
 * because a seccomp filter may kill for that. */
static const char *try_own_descriptors(void) {
  if (compat_find_thread_count() == NULL)
    return "libpthread has lost its symbol table";
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    _exit(!compat_leave_descriptors(0));
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return "no process could be started to try it";
  if (WIFSIGNALED(status))
    return "a seccomp filter kills the process for close_range or unshare";
  return WEXITSTATUS(status) != 0 ? "neither close_range nor unshare is allowed" : NULL;
}

/* Returns whether our threads get descriptors of their own. */
static bool check_system(struct buffer *out) {
  const bool has_finder = dlsym(RTLD_DEFAULT, "_dl_find_object") != NULL;
  put_finding(out, "glibc",
              has_finder ? "It has all that the profiler uses."
                         : "Samples in libraries from dlopen cost a little more, and those from "
                           "dlmopen have no names.",
              "%s", gnu_get_libc_version());
  const char *obstacle = try_own_descriptors();
  if (obstacle == NULL)
    put_finding(out, "descriptors", "The profiler's files take none of the program's numbers.",
                "private");
  else
    put_finding(out, "descriptors",
                "The library briefly takes the program's numbers, holds no file open, and has no "
                "perf clock.",
                "shared: %s", obstacle);
  return obstacle == NULL;
}

static const char *perf_meaning(bool has_own_descriptors, bool needs_asking) {
  if (!has_own_descriptors)
    return "Rates above the tick are delivered only under cpuprof record.";
  return needs_asking ? "Set CPUPROFILE_CLOCK=perf for rates above the tick, up to 4000 Hz."
                      : "Rates above the tick are delivered, up to 4000 Hz.";
}

static void check_perf(struct buffer *out, bool has_own_descriptors) {
  char level[16] = "unknown";
  file_read_small(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid", level, sizeof level);
  level[strcspn(level, "\n")] = '\0';
  const char *refusal = try_perf();
  const bool has_filter = prctl(PR_GET_SECCOMP) != 0;
  const bool needs_asking = has_filter && status_field(OWN_STATUS, STATUS_FILTERS) <= 0;
  if (refusal != NULL)
    put_finding(
        out, "perf clock",
        "Totals stay true, but rates stop at the tick. It needs a level of 2 or less, and a "
        "container that allows perf_event_open.",
        "refused: %s (kernel.perf_event_paranoid is %s)", refusal, level);
  else
    put_finding(out, "perf clock", perf_meaning(has_own_descriptors, needs_asking),
                "allowed (kernel.perf_event_paranoid is %s)", level);
  if (!has_filter)
    put_finding(out, "seccomp", "No system call of the profiler is filtered.", "no filter");
  else
    put_finding(
        out, "seccomp",
        needs_asking
            ? "Before Linux 5.9, the perf clock is tried only with CPUPROFILE_CLOCK=perf."
            : "The perf clock is tried in a separate process first, as a filter may kill for it.",
        "a filter is in force");
}

static void check_attaching(struct buffer *out) {
  const struct permits permits = permits_read();
  const bool has_perf = permits.perf == BARRIER_NONE, has_ptrace = permits.ptrace == BARRIER_NONE;
  struct error meaning, perf, ptrace;
  if (has_ptrace)
    error_set(&meaning, 0,
              "record -p stops running threads briefly, at up to %d Hz. Not with perf: %s.",
              POLLER_MOST_HZ, permits_why_no_perf(&permits, &perf));
  else
    error_set(&meaning, 0, "record %s is refused. This would help: %s",
              has_perf ? "--wall -p" : "-p", permits_remedy(&permits, has_perf));
  if (has_perf && has_ptrace)
    put_finding(out, "attaching", "record -p never stops a thread, unless --wall is given.",
                "with perf, or with ptrace");
  else if (has_perf || has_ptrace)
    put_finding(out, "attaching", meaning.text, "with %s", has_perf ? "perf" : "ptrace");
  else
    put_finding(out, "attaching", meaning.text, "not possible: perf (%s), ptrace (%s)",
                permits_why_no_perf(&permits, &perf), permits_why_no_ptrace(&permits, &ptrace));
  put_finding(out, "kernel stacks",
              permits.has_kernel
                  ? "record -p and record --kernel show where the kernel's time goes."
                  : "They need perf, and root or a kernel.perf_event_paranoid of 1 or less.",
              permits.has_kernel ? "allowed" : "refused");
}

static void check_limit(struct buffer *out, const char *topic, int resource, const char *if_ample,
                        const char *if_low) {
  struct rlimit limit;
  if (getrlimit((__rlimit_resource_t)resource, &limit) != 0)
    return;
  if (limit.rlim_cur == RLIM_INFINITY)
    put_finding(out, topic, if_ample, "unlimited");
  else
    put_finding(out, topic, limit.rlim_cur >= AMPLE_LIMIT ? if_ample : if_low, "at most %llu",
                (unsigned long long)limit.rlim_cur);
}

static void check_debuginfod(struct buffer *out) {
  if (!debuginfod_is_wanted())
    put_finding(out, "debuginfod", "Set it to have the names of stripped system code fetched.",
                "DEBUGINFOD_URLS is not set");
  else if (dlopen(DEBUGINFOD_LIBRARY, RTLD_LAZY) == NULL)
    put_finding(out, "debuginfod", "DEBUGINFOD_URLS is ignored. Install libdebuginfod.", "%s",
                dlerror());
  else
    put_finding(out, "debuginfod", "Debug files of stripped code are fetched by DEBUGINFOD_URLS.",
                "in use");
}

/* Reports where one of our files is. Returns whether it was found. */
static bool check_file(struct buffer *out, const char *topic, const char *name,
                       int (*find)(const char *, char *, struct error *), const char *if_found,
                       const char *if_missing) {
  char path[PATH_MAX];
  struct error error;
  const bool is_found = find(name, path, &error) == 0;
  put_finding(out, topic, is_found ? if_found : if_missing, "%s", is_found ? path : error.text);
  return is_found;
}

static int doctor_run(const struct arguments *arguments) {
  if (arguments->operand_count != 0)
    return command_usage_error(arguments, "doctor takes no arguments");
  struct buffer text = {0};
  check_tick(&text);
  check_perf(&text, check_system(&text));
  check_attaching(&text);
  check_limit(&text, "timers", RLIMIT_SIGPENDING,
              "Each sampled thread takes one, out of a limit for all of this user's processes.",
              "Low: threads beyond it show as [unsampled]. Raise it with ulimit -i.");
  check_limit(&text, "open files", RLIMIT_NOFILE,
              "Libraries are held open, so they keep their names if replaced during a run.",
              "Low: a library replaced during a run may lose its names. Raise it with ulimit -n.");
  check_debuginfod(&text);
  bool is_whole = check_file(&text, "library", "libcpuprof.so", installation_find_library,
                             "cpuprof record preloads this.",
                             "Nothing can be recorded. Install cpuprof again.");
  is_whole &= check_file(&text, "DWARF reader", LINES_PROGRAM, private_file_find,
                         "Code built with -g gets files, lines and inlined calls.",
                         "Profiles have function names only. Install cpuprof again.");
  const int status = command_print(&text);
  return is_whole ? status : command_fail("the installation is incomplete");
}

const struct command doctor_command = {
    .name = "doctor",
    .synopsis = "",
    .summary = "Show what this machine allows, and what that means for a profile",
    .run = doctor_run,
};
