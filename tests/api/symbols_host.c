/* Profiles itself through the API, and prints the symbol of each stack's leaf on one line. It fails
 * if it notices a child. The argument picks what it does first:
 *
 *   plain | closed | ignoring | filtered | deleted
 *   load FILE [FOLDERS]   takes no profile, but loads that one and symbolizes it
 *   work                  only burns, for CPUPROFILE */
#include <cpuprof.h>

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MUST(condition) must(condition, #condition)

static volatile sig_atomic_t has_noticed;
static volatile unsigned sink;

static void must(int is_true, const char *what) {
  if (is_true)
    return;
  fprintf(stderr, "not so: %s (%s)\n", what, cpuprof_last_error());
  exit(1);
}

static void notice(void) { has_noticed = 1; }
static void notice_signal(int number) { has_noticed = number; }

static inline __attribute__((always_inline)) void stir(void) {
  for (unsigned i = 0; i < 1000000; i++)
    sink += i;
}

__attribute__((noinline)) static void churn(void) {
  const clock_t until = clock() + CLOCKS_PER_SEC / 10;
  while (clock() < until)
    stir(); /* the call site */
}

static void forbid_children(void) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

static cpuprof_profile *take(const char *mode, const char *program) {
  cpuprof_profile *profile;
  MUST(cpuprof_start(1000, 1) == 0);
  churn();
  if (strcmp(mode, "closed") == 0)
    MUST(close(STDIN_FILENO) == 0 && close(STDOUT_FILENO) == 0);
  if (strcmp(mode, "ignoring") == 0)
    MUST(signal(SIGCHLD, SIG_IGN) != SIG_ERR && signal(SIGALRM, SIG_IGN) != SIG_ERR);
  if (strcmp(mode, "filtered") == 0)
    forbid_children();
  if (strcmp(mode, "deleted") == 0) {
    churn();
    MUST(unlink(program) == 0);
  }
  MUST(cpuprof_stop(&profile) == 0);
  return profile;
}

static cpuprof_profile *load(const char *path, const char *folders) {
  cpuprof_profile *loaded;
  cpuprof_profile *named;
  MUST(cpuprof_profile_load(path, &loaded) == 0);
  MUST(cpuprof_profile_symbolize(loaded, folders, &named) == 0);
  MUST(cpuprof_profile_save(loaded, "loaded.folded") == 0);
  cpuprof_profile_free(loaded);
  return named;
}

static void print_symbol(int fd, const cpuprof_profile *profile, uint64_t address) {
  char text[4096];
  char start[4];
  size_t needed = 0;
  MUST(cpuprof_profile_symbol(profile, address, NULL, 0, &needed) == -ERANGE);
  MUST(cpuprof_profile_symbol(profile, address, text, needed - 1, NULL) == -ERANGE);
  MUST(cpuprof_profile_symbol(profile, address, text, needed, NULL) == 0);
  MUST(strlen(text) + 1 == needed);
  cpuprof_profile_symbol(profile, address, start, sizeof start, NULL);
  MUST(strlen(start) < sizeof start && strncmp(start, text, sizeof start - 1) == 0);
  for (char *end; (end = strchr(text, '\n')) != NULL;)
    *end = '<';
  dprintf(fd, "%s\n", text);
}

int main(int count, char **arguments) {
  MUST(count > 1);
  if (strcmp(arguments[1], "work") == 0) {
    churn();
    return 0;
  }
  const int fd = dup(STDOUT_FILENO);
  signal(SIGCHLD, notice_signal);
  pthread_atfork(notice, notice, notice);
  cpuprof_profile *profile =
      count > 2 ? load(arguments[2], arguments[3]) : take(arguments[1], arguments[0]);
  MUST(!has_noticed);
  MUST(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
  MUST(cpuprof_profile_symbol(profile, 1, NULL, 0, NULL) == -ENOENT);
  for (size_t i = 0; i < cpuprof_profile_stack_count(profile); i++) {
    const struct cpuprof_stack *stack;
    MUST(cpuprof_profile_stack(profile, i, &stack) == 0);
    if (stack->addresses[stack->depth - 1] != 0)
      print_symbol(fd, profile, stack->addresses[stack->depth - 1]);
  }
  cpuprof_profile_free(profile);
  return 0;
}
