/* A program that knows nothing of the profiler, and does what its arguments say, in order.
 *
 *   first MS, second MS, third MS   burn CPU time in burn_first, burn_second or burn_third
 *   child ... end                   fork; the child does the steps between, and the parent waits
 *   exec PROGRAM ARGUMENT...        become another program
 *
 * The other steps are in STEPS. Each takes one argument. */
#include "live/support/burn.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static BURNER(burn_first);
static BURNER(burn_second);
static BURNER(burn_third);

static volatile sig_atomic_t own_ticks;

static void must(int is_true, const char *what) {
  if (is_true)
    return;
  perror(what);
  exit(99);
}

static int number(const char *text) { return (int)strtol(text, NULL, 10); }

static void step_first(const char *ms) { burn_first(number(ms)); }
static void step_second(const char *ms) { burn_second(number(ms)); }
static void step_third(const char *ms) { burn_third(number(ms)); }
static void step_cd(const char *folder) { must(chdir(folder) == 0, folder); }
static void step_exit(const char *status) { exit(number(status)); }
static void step_raw_exit(const char *status) { _exit(number(status)); }
static void step_c_exit(const char *status) { _Exit(number(status)); }
static void step_kill(const char *signal_number) { kill(getpid(), number(signal_number)); }
static void step_print(const char *text) { dprintf(STDOUT_FILENO, "%s\n", text); }

static void step_pid(const char *name) { dprintf(STDOUT_FILENO, "%s %d\n", name, (int)getpid()); }

static void step_sleep(const char *ms) {
  struct timespec left = {number(ms) / 1000, number(ms) % 1000 * NS_PER_MS};
  while (nanosleep(&left, &left) != 0) {
  }
}

static void step_await(const char *path) {
  while (access(path, F_OK) != 0)
    step_sleep("5");
}

static void step_failed_exec(const char *path) {
  execl(path, path, (char *)NULL);
  must(errno == ENOENT, path);
}

static void step_crash(const char *unused) {
  (void)unused;
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(SIGSEGV, SIG_DFL);
  *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void count_tick(int signal_number) {
  (void)signal_number;
  own_ticks = own_ticks + 1;
}

/* Counts the ticks of a 100 Hz profiling timer of its own. */
static void step_own_sigprof(const char *ms) {
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_tick}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
  burn_second(number(ms));
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  dprintf(STDOUT_FILENO, "ticks %d\n", (int)own_ticks);
}

static void *copy_to_stdout(void *path) {
  char line[256];
  FILE *file = fopen(path, "r");
  while (file != NULL && fgets(line, sizeof line, file) != NULL)
    dprintf(STDOUT_FILENO, "%s", line);
  if (file != NULL)
    fclose(file);
  return NULL;
}

/* Prints a file from a new thread, with every signal blocked and one of them ignored. */
static void step_show(const char *path) {
  sigset_t all, old;
  pthread_t thread;
  sigfillset(&all);
  signal(SIGUSR1, SIG_IGN);
  signal(SIGTERM, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &all, &old);
  must(pthread_create(&thread, NULL, copy_to_stdout, (void *)path) == 0, "pthread_create");
  pthread_join(thread, NULL);
  pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static const struct step {
  const char *name;
  void (*run)(const char *argument);
} STEPS[] = {
    {"first", step_first},
    {"second", step_second},
    {"third", step_third},
    {"cd", step_cd},
    {"exit", step_exit},
    {"_exit", step_raw_exit},
    {"_Exit", step_c_exit},
    {"kill", step_kill},
    {"print", step_print},
    {"pid", step_pid},
    {"sleep", step_sleep},
    {"await", step_await},
    {"failed-exec", step_failed_exec},
    {"crash", step_crash},
    {"own-sigprof", step_own_sigprof},
    {"show", step_show},
};

static void step_run(const char *name, const char *argument) {
  for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS && argument != NULL; i++) {
    if (strcmp(name, STEPS[i].name) == 0) {
      STEPS[i].run(argument);
      return;
    }
  }
  errno = EINVAL;
  must(0, name);
}

/* Returns the word to go on from, in the parent and in the child. */
static char **child_run(char **word) {
  const pid_t child = fork();
  must(child >= 0, "fork");
  if (child == 0)
    return word + 1;
  int status;
  must(waitpid(child, &status, 0) == child && status == 0, "the child");
  int depth = 0;
  do
    depth += (strcmp(*word, "child") == 0) - (strcmp(*word, "end") == 0);
  while (*++word != NULL && depth > 0);
  return word;
}

int main(int argc, char **argv) {
  /* A shell's background job starts with it ignored. */
  signal(SIGINT, SIG_DFL);
  for (char **word = argv + (argc > 0); *word != NULL && strcmp(*word, "end") != 0;) {
    if (strcmp(*word, "child") == 0) {
      word = child_run(word);
    } else if (strcmp(*word, "exec") == 0) {
      must(execv(word[1], word + 1) == 0, word[1]);
    } else {
      step_run(word[0], word[1]);
      word += 2;
    }
  }
  return 0;
}
