#include "cli/record/child.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long to wait for descendants after the program ends. Those that got the same Ctrl-C can save
 * their profiles in that time, and others can reach a checkpoint. */
#define GRACE_NS NS_PER_S

enum { STATUS_SIGNALLED = 128 };

/* The signals that we wait for. The shell's signals to stop and continue are not among them, so
 * that they act on us together with the program. */
static sigset_t awaited_signals(void) {
  static const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,  SIGUSR1, SIGUSR2,
                                SIGPIPE, SIGALRM, SIGTERM, SIGWINCH, SIGPWR,  SIGCHLD};
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < COUNT_OF(signals); i++)
    sigaddset(&set, signals[i]);
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
    sigaddset(&set, number);
  return set;
}

void run_prepare(struct run *run) {
  const sigset_t awaited = awaited_signals();
  *run = (struct run){.status = 0};
  sigprocmask(SIG_BLOCK, &awaited, &run->first_mask);
}

static bool is_for_child(const siginfo_t *info, pid_t child) {
  if (info->si_signo == SIGCHLD)
    return false;
  if (info->si_code != SI_KERNEL)
    return info->si_pid != child;
  /* A terminal signals the whole group, but tells only the session's leader that it hung up. */
  return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
}

/* Returns the child's id, or a negative errno value. */
static pid_t start(const struct run *run, const struct program *program, char *const *argv,
                   char *const *environment) {
  int report[2];
  if (pipe2(report, O_CLOEXEC) != 0)
    return -errno;
  struct sigaction inherited; /* while SIGCHLD is ignored, there is no status to wait for */
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
  const pid_t child = fork();
  int failure = child < 0 ? errno : 0;
  if (child == 0) {
    sigaction(SIGCHLD, &inherited, NULL);
    sigprocmask(SIG_SETMASK, &run->first_mask, NULL);
    /* execvpe hands what the kernel refuses to the shell, which suits only a script. */
    (program->is_elf ? execve : execvpe)(program->path, argv, environment);
    failure = errno;
    file_write_all(report[1], &failure, sizeof failure);
    _exit(1);
  }
  close(report[1]);
  if (child > 0 && TEMP_FAILURE_RETRY(read(report[0], &failure, sizeof failure)) > 0)
    waitpid(child, NULL, 0);
  close(report[0]);
  return failure != 0 ? -failure : child;
}

static int await_child(pid_t child, const sigset_t *awaited) {
  for (;;) {
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
      if (ended == child)
        return status;
    siginfo_t info;
    if (sigwaitinfo(awaited, &info) > 0 && is_for_child(&info, child))
      kill(child, info.si_signo);
  }
}

/* Waits briefly for the descendants that outlive the program. True if they have all ended. */
static bool await_orphans(const sigset_t *awaited) {
  const int64_t deadline_ns = clock_read_ns(CLOCK_MONOTONIC) + GRACE_NS;
  for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
    const int64_t left_ns = deadline_ns - clock_read_ns(CLOCK_MONOTONIC);
    if (left_ns <= 0)
      return false;
    const struct timespec left = clock_timespec(left_ns);
    if (ended == 0)
      sigtimedwait(awaited, NULL, &left);
  }
  return true;
}

static int64_t children_cpu_ns(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

/* Unblocks SIGALRM, which draws the line of progress. */
static void release_alarm(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGALRM);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  sigprocmask(SIG_UNBLOCK, &set, NULL);
}

int run_program(struct run *run, const struct program *program, char *const *argv,
                char *const *environment) {
  const sigset_t awaited = awaited_signals();
  /* If a shell ran us by exec, we may have inherited children that are not the program's. */
  const bool has_strangers = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
  const int64_t earlier_cpu_ns = children_cpu_ns();
  const int64_t started_ns = clock_read_ns(CLOCK_MONOTONIC);
  run->time_ns = clock_read_ns(CLOCK_REALTIME);
  prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);
  const pid_t child = start(run, program, argv, environment);
  if (child < 0)
    return child;
  const int status = await_child(child, &awaited);
  run->duration_ns = clock_read_ns(CLOCK_MONOTONIC) - started_ns;
  run->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  run->status = run->signal != 0 ? STATUS_SIGNALLED + run->signal : WEXITSTATUS(status);
  run->outlived = !await_orphans(&awaited) && !has_strangers;
  run->cpu_ns = children_cpu_ns() - earlier_cpu_ns;
  prctl(PR_SET_CHILD_SUBREAPER, 0L, 0L, 0L, 0L);
  release_alarm();
  return 0;
}
