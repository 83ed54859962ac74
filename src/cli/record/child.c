#include "cli/record/child.h"

#include "base/array.h"
#include "base/clock.h"
#include "source/outside/tracer.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* While SIGCHLD is ignored, there is no status to wait for. */
int run_prepare(struct run *run, struct error *error) {
  *run = (struct run){.awaited = awaited_signals()};
  sigprocmask(SIG_BLOCK, &run->awaited, &run->first_mask);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &run->first_child_action);
  run->signals = signalfd(-1, &run->awaited, SFD_CLOEXEC);
  return run->signals >= 0 ? 0 : error_system(error, errno, "cannot wait for signals");
}

static bool is_for_child(const siginfo_t *info, pid_t child) {
  if (info->si_signo == SIGCHLD)
    return false;
  if (info->si_code != SI_KERNEL)
    return info->si_pid != child;
  /* A terminal signals the whole group, but tells only the session's leader that it hung up. */
  return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
}

static int64_t children_cpu_ns(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

/* It runs nothing unless it is released, and answers only if the exec fails. */
static void be_child(const struct run *run, int link, const struct program *program,
                     char *const *argv, char *const *environment) {
  char go;
  if (TEMP_FAILURE_RETRY(read(link, &go, 1)) != 1)
    _exit(1);
  sigaction(SIGCHLD, &run->first_child_action, NULL);
  sigprocmask(SIG_SETMASK, &run->first_mask, NULL);
  /* execvpe hands what the kernel refuses to the shell, which suits only a script. */
  (program->is_elf ? execve : execvpe)(program->path, argv, environment);
  const int failure = errno;
  send(link, &failure, sizeof failure, MSG_NOSIGNAL);
  _exit(1);
}

int run_fork(struct run *run, const struct program *program, char *const *argv,
             char *const *environment) {
  int links[2];
  /* If a shell ran us by exec, we may have inherited children that are not the program's. */
  run->has_strangers = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
  run->earlier_cpu_ns = children_cpu_ns();
  prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, links) != 0)
    return -errno;
  const pid_t child = fork();
  const int result = child < 0 ? -errno : 0;
  close(links[child == 0 ? 0 : 1]);
  if (child == 0)
    be_child(run, links[1], program, argv, environment);
  if (child < 0)
    close(links[0]);
  run->child = child;
  run->link = links[0];
  return result;
}

int run_release(struct run *run) {
  int failure = 0;
  send(run->link, "", 1, MSG_NOSIGNAL);
  if (TEMP_FAILURE_RETRY(read(run->link, &failure, sizeof failure)) > 0)
    waitpid(run->child, NULL, 0);
  close(run->link);
  return -failure;
}

static void take_signal(struct run *run, const siginfo_t *info) {
  const int number = info->si_signo;
  if (run->child == 0)
    run->is_interrupted |=
        number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
  else if (run->ended_ns == 0 && is_for_child(info, run->child))
    kill(run->child, number);
}

/* False if there is no child at all. A thread that is traced counts as one. */
static bool look_for_news(siginfo_t *news) {
  news->si_pid = 0;
  return waitid(P_ALL, 0, news, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

bool run_has_news(void) {
  siginfo_t news;
  return look_for_news(&news) && news.si_pid != 0;
}

static void reap(struct run *run, pid_t pid) {
  int status;
  if (waitpid(pid, &status, WNOHANG | __WALL) <= 0 || pid != run->child || WIFSTOPPED(status))
    return;
  run->ended_ns = clock_read_ns(CLOCK_MONOTONIC);
  run->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  run->status = run->signal != 0 ? STATUS_SIGNALLED + run->signal : WEXITSTATUS(status);
}

void run_attend(struct run *run) {
  siginfo_t info;
  while (sigtimedwait(&run->awaited, &info, &(struct timespec){0, 0}) > 0)
    take_signal(run, &info);
  while ((run->has_children = look_for_news(&info)) && info.si_pid != 0) {
    if (info.si_code == CLD_TRAPPED)
      tracer_release(&info);
    else
      reap(run, info.si_pid);
  }
}

/* SIGALRM is unblocked, since it draws the line of progress from now on. */
void run_conclude(struct run *run) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigdelset(&run->awaited, SIGALRM);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  sigprocmask(SIG_UNBLOCK, &alarm, NULL);
  run->outlived =
      run->child != 0 && (run->ended_ns == 0 || (run->has_children && !run->has_strangers));
  run->cpu_ns = run->child != 0 ? children_cpu_ns() - run->earlier_cpu_ns : 0;
  prctl(PR_SET_CHILD_SUBREAPER, 0L, 0L, 0L, 0L);
}

void run_await_end(struct run *run) {
  for (run_attend(run); run->ended_ns == 0 && run->has_children; run_attend(run))
    poll(&(struct pollfd){run->signals, POLLIN, 0}, 1, -1);
}
