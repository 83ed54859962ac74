/* exec makes any child signal its parent with SIGCHLD. So the caller starts a keeper, which has no
 * exit signal and never execs, and the program is the keeper's child.
 *
 * The keeper, and the program until its exec, share our memory and the caller's thread-local data
 * while the caller is suspended. They run on stacks that no sanitizer knows, so they make only raw
 * system calls: any other function of libc, posix_spawn too, may be wrapped by the host. */
#include "base/child.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/status_field.h"
#include "compat/libc.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number) - 1))

enum { STACK_BYTES = 64 << 10, MOST_DESCRIPTORS = 1 << 20 };

/* glibc's other name for clone, which sanitizers leave alone. */
int clone_unwrapped(int (*run)(void *), void *stack, int flags, void *argument,
                    ...) __asm__("__clone");

struct keeper {
  const struct child_request *request;
  struct child_output *output;
  char *program_stack;
  bool has_close_range;
  long table_size;
  int result;
};

static long filters_at_load = -1; /* negative unless noted */

/* Before Linux 5.9 there is no count, and the mode has to stand for it. -1 if neither is known. */
static long filters_count(const char *status_path) {
  const long count = status_field(status_path, STATUS_FILTERS);
  return count >= 0 ? count : status_field(status_path, "\nSeccomp:\t");
}

/* Twice the slots of the descriptor table, in case it grows. The limit can be far higher. */
static long table_size(void) {
  const long slots = status_field(OWN_STATUS, "\nFDSize:\t");
  return slots > 0 ? 2 * slots : MOST_DESCRIPTORS;
}

void child_note_filters(void) {
  filters_at_load = prctl(PR_GET_SECCOMP) > 0 ? MAX(filters_count(OWN_STATUS), 0) : 0;
}

bool child_started_under_filter(void) { return filters_at_load > 0; }

/* Where /proc belongs to another pid namespace the id means nothing, and the caller stands in. */
static const char *task_path(char path[64], int tid, const char *name) {
  if (snprintf(path, 64, "/proc/self/task/%d", tid) < 0 || tid == 0 || access(path, F_OK) != 0)
    (void)snprintf(path, 64, "/proc/thread-self/%s", name);
  else
    (void)snprintf(path, 64, "/proc/self/task/%d/%s", tid, name);
  return path;
}

bool child_is_allowed(int tid) {
  char path[64];
  if (filters_at_load >= 0 && (filters_count(task_path(path, tid, "status")) != filters_at_load ||
                               filters_count("/proc/self/status") != filters_at_load))
    return false;
  struct stat ours;
  struct stat childrens;
  return stat(task_path(path, tid, "ns/pid"), &ours) == 0 &&
         stat(task_path(path, tid, "ns/pid_for_children"), &childrens) == 0 &&
         ours.st_ino == childrens.st_ino;
}

UNINSTRUMENTED static void signal_reset(int number) {
  static const uint64_t default_action[4] = {0};
  syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
}

/* Other signals stay blocked, so none of the host's handlers can run before the exec. */
UNINSTRUMENTED static int program_main(void *argument) {
  struct keeper *keeper = argument;
  const uint64_t deadly = SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM);
  signal_reset(SIGALRM);
  signal_reset(SIGINT);
  signal_reset(SIGTERM);
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &deadly, NULL, sizeof deadly);
  syscall(SYS_execve, keeper->request->arguments[0], keeper->request->arguments,
          keeper->request->environment);
  keeper->result = -errno;
  return EXIT_FAILURE;
}

UNINSTRUMENTED static void descriptors_close_all(const struct keeper *keeper) {
  if (keeper->has_close_range && syscall(SYS_close_range, 0, ~0U, 0) == 0)
    return;
  for (long fd = 0; fd < keeper->table_size; fd++)
    syscall(SYS_close, fd);
}

/* The table is empty, so the three get the standard numbers. The output is sealed because a mapped
 * file that shrinks raises SIGBUS. */
UNINSTRUMENTED static bool descriptors_open(const struct buffer *input) {
  const struct rlimit size_limit = {CHILD_OUTPUT_MAX, CHILD_OUTPUT_MAX};
  syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, &size_limit, NULL);
  errno = EFBIG; /* for a short write */
  return syscall(SYS_memfd_create, "cpuprof-in", 0) == STDIN_FILENO &&
         syscall(SYS_memfd_create, "cpuprof-out", MFD_ALLOW_SEALING) == STDOUT_FILENO &&
         syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY) == STDERR_FILENO &&
         syscall(SYS_fcntl, STDOUT_FILENO, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
         syscall(SYS_pwrite64, STDIN_FILENO, input->data, input->size, 0L) == (long)input->size;
}

UNINSTRUMENTED static int64_t now_ns(void) {
  struct timespec now = {0};
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
  return now.tv_sec * NS_PER_S + now.tv_nsec;
}

UNINSTRUMENTED static bool program_reap(int pid, int64_t deadline_ns) {
  const uint64_t wanted = SIGNAL_BIT(SIGCHLD);
  while (syscall(SYS_wait4, pid, NULL, WNOHANG, NULL) == 0) {
    const int64_t left_ns = deadline_ns - now_ns();
    if (left_ns <= 0)
      return false;
    const struct timespec left = {left_ns / NS_PER_S, left_ns % NS_PER_S};
    syscall(SYS_rt_sigtimedwait, &wanted, NULL, &left, sizeof wanted);
  }
  return true;
}

UNINSTRUMENTED static void output_map(struct child_output *output) {
  const long size = syscall(SYS_lseek, STDOUT_FILENO, 0L, SEEK_END);
  if (size <= 0 || size > CHILD_OUTPUT_MAX)
    return;
  const long address = syscall(SYS_mmap, NULL, size, PROT_READ, MAP_PRIVATE, STDOUT_FILENO, 0L);
  if (address != -1) {
    output->text = (const char *)address;
    output->size = (size_t)size;
  }
}

UNINSTRUMENTED static int keeper_main(void *argument) {
  struct keeper *keeper = argument;
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  signal_reset(SIGCHLD);
  descriptors_close_all(keeper);
  keeper->result = 0;
  const int pid = descriptors_open(keeper->request->input)
                      ? clone_unwrapped(program_main, keeper->program_stack,
                                        CLONE_VM | CLONE_VFORK | SIGCHLD, keeper)
                      : -1;
  if (pid < 0) {
    keeper->result = -errno;
    return EXIT_FAILURE;
  }
  if (!program_reap(pid, keeper->request->deadline_ns)) {
    keeper->result = -ETIMEDOUT;
    syscall(SYS_kill, pid, SIGKILL);
    program_reap(pid, now_ns() + NS_PER_S); /* a stalled disk can delay even that */
  }
  output_map(keeper->output);
  return EXIT_SUCCESS;
}

int child_run(const struct child_request *request, struct child_output *output) {
  *output = (struct child_output){0};
  char *stacks = memory_alloc((size_t)2 * STACK_BYTES);
  if (stacks == NULL)
    return -ENOMEM;
  struct keeper keeper = {
      request,      output, stacks + STACK_BYTES, compat_kernel_knows_close_range(),
      table_size(), -ECHILD};
  const uint64_t all = UINT64_MAX;
  uint64_t mask = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
  const int pid = clone_unwrapped(keeper_main, keeper.program_stack + STACK_BYTES,
                                  CLONE_VM | CLONE_VFORK, &keeper);
  int status = 0;
  if (pid < 0)
    keeper.result = -errno;
  else
    syscall(SYS_wait4, pid, &status, __WCLONE, NULL);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  memory_free(stacks);
  return WIFSIGNALED(status) ? -ECHILD : keeper.result;
}

void child_output_free(struct child_output *output) {
  if (output->text != NULL)
    munmap((void *)output->text, output->size);
  *output = (struct child_output){0};
}
