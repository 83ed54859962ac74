#include "source/outside/permits.h"

#include "base/environment.h"
#include "base/file.h"
#include "signal/perf_attributes.h"
#include "source/outside/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PARANOID = 2, NO_PTRACE_AT_ALL = 3, KILLED = -1 };

static int read_setting(const char *path) {
  char text[16];
  return file_read_small(AT_FDCWD, path, text, sizeof text) > 0 ? (int)strtol(text, NULL, 10) : 0;
}

/* These three return 0 or an errno value. */
static int try_perf_with(bool samples_kernel) {
  struct perf_event_attr attributes = PERF_CLOCK_ATTRIBUTES;
  attributes.exclude_kernel = !samples_kernel;
  const long fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  return fd < 0 ? errno : close((int)fd);
}

static int try_perf(void) { return try_perf_with(false); }

/* There is no process 0, so this is as far as the calls get when they are allowed. */
static int try_ptrace(void) {
  char byte;
  if (ptrace(PTRACE_SEIZE, 0, 0L, 0L) != 0 && errno != ESRCH)
    return errno;
  return proc_read_memory(0, 1, &byte, 1) == 0 && errno != ESRCH ? errno : 0;
}

static int try_safely(int (*try)(void), bool has_filter) {
  if (!has_filter)
    return try();
  int status;
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0); /* so that its death leaves no core file */
    _exit(try());
  }
  if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
    return errno;
  return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED;
}

static bool may_trace_any(void) {
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
  return syscall(SYS_capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
                 sets) == 0 &&
         (sets[0].effective & CAP_TO_MASK(CAP_SYS_PTRACE)) != 0;
}

struct permits permits_read(void) {
  const bool has_filter = prctl(PR_GET_SECCOMP) != 0;
  const enum barrier other = has_filter ? BARRIER_FILTER : BARRIER_SYSTEM;
  struct permits permits = {.paranoid = read_setting("/proc/sys/kernel/perf_event_paranoid"),
                            .ptrace_scope = read_setting("/proc/sys/kernel/yama/ptrace_scope"),
                            .is_root = geteuid() == 0};
  const bool is_unwanted = strcmp(environment_text("CPUPROFILE_CLOCK") ?: "", "timer") == 0;
  const int refusal = is_unwanted ? 0 : try_safely(try_perf, has_filter);
  if (is_unwanted)
    permits.perf = BARRIER_CHOICE;
  else if (refusal != 0)
    permits.perf = refusal == EACCES && permits.paranoid > MOST_PARANOID ? BARRIER_SETTING : other;
  permits.has_kernel = permits.perf == BARRIER_NONE && try_perf_with(true) == 0;
  if (try_safely(try_ptrace, has_filter) != 0)
    permits.ptrace = other;
  else if (permits.ptrace_scope >= NO_PTRACE_AT_ALL)
    permits.ptrace = BARRIER_SYSTEM;
  else if (permits.ptrace_scope > 0 && !may_trace_any())
    permits.ptrace = BARRIER_SETTING;
  return permits;
}

static const char *explain(enum barrier barrier, const char *setting, int value,
                           struct error *room) {
  error_set(room, 0, "%s is %d", setting, value);
  return barrier == BARRIER_SETTING  ? room->text
         : barrier == BARRIER_FILTER ? "a seccomp filter forbids it"
         : barrier == BARRIER_CHOICE ? "CPUPROFILE_CLOCK is timer"
                                     : "the kernel or a security module refuses it";
}

const char *permits_why_no_perf(const struct permits *permits, struct error *room) {
  return explain(permits->perf, "kernel.perf_event_paranoid", permits->paranoid, room);
}

const char *permits_why_no_ptrace(const struct permits *permits, struct error *room) {
  return explain(permits->ptrace_scope >= NO_PTRACE_AT_ALL ? BARRIER_SETTING : permits->ptrace,
                 "kernel.yama.ptrace_scope", permits->ptrace_scope, room);
}

const char *permits_remedy(const struct permits *permits, bool needs_ptrace) {
  if (!needs_ptrace && permits->perf == BARRIER_CHOICE)
    return "unset CPUPROFILE_CLOCK";
  if (!needs_ptrace && permits->perf == BARRIER_SETTING)
    return "sudo sysctl kernel.perf_event_paranoid=2";
  if (permits->ptrace == BARRIER_SETTING)
    return "sudo sysctl kernel.yama.ptrace_scope=0";
  if (permits->ptrace == BARRIER_FILTER || (!needs_ptrace && permits->perf == BARRIER_FILTER))
    return "run cpuprof outside the filter: for a container, on its host";
  return permits->is_root || permits->ptrace_scope >= NO_PTRACE_AT_ALL
             ? "start the program with cpuprof record"
             : "run cpuprof with sudo";
}

static int explain_refusal(int pid, const char *name, struct error *error) {
  const long uid = proc_read_status(pid, "Uid");
  if (geteuid() == 0)
    return error_set(error, EACCES,
                     "process %d (%s) is out of reach without the capability SYS_PTRACE: run "
                     "cpuprof on the container's host",
                     pid, name);
  if (uid != (long)geteuid())
    return error_set(error, EACCES,
                     "process %d (%s) belongs to user %ld: run cpuprof as that user, or with sudo",
                     pid, name, uid);
  return error_set(error, EACCES,
                   "process %d (%s) has changed its user or has privileges, which closes it to "
                   "others: run cpuprof with sudo",
                   pid, name);
}

int permits_check_process(int *pid, struct error *error) {
  struct proc_stat stat;
  char path[PROC_PATH_SIZE], byte;
  const long process = proc_read_status(*pid, "Tgid");
  if (process <= 0 || !proc_read_stat((int)process, &stat))
    return kill(*pid, 0) != 0 && errno == EPERM
               ? error_set(error, EACCES, "process %d is another user's: run cpuprof with sudo",
                           *pid)
               : error_set(error, ESRCH, "there is no process %d", *pid);
  *pid = (int)process;
  if (stat.is_kernel_thread)
    return error_set(error, EINVAL, "process %d (%s) is a kernel thread, which has no program",
                     *pid, stat.name);
  if (stat.is_ending && stat.thread_count <= 1)
    return error_set(error, ESRCH, "process %d (%s) has already ended", *pid, stat.name);
  if (*pid == getpid())
    return error_set(error, EINVAL, "process %d is this command itself", *pid);
  if (readlink(proc_path(path, *pid, "exe"), &byte, 1) < 0 && errno == EACCES)
    return explain_refusal(*pid, stat.name, error);
  return 0;
}
