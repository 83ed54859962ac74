/* Does what its arguments say, in turn. Each number is in milliseconds unless noted. */
#include <cpuprof/service.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
  ((condition)                                                                                     \
       ? (void)0                                                                                   \
       : (fprintf(stderr, "not so: %s (%s)\n", #condition, cpuprof_last_error()), exit(1)))

static long long helpers_ns;
static void *volatile kept;

static long long read_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

__attribute__((noinline)) static void burn(long ms) {
  const long long until_ns = read_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;
  while (read_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
    for (volatile int i = 0; i < 20000; i++) {
    }
}

static void *help(void *ms) {
  burn(*(long *)ms);
  helpers_ns += read_ns(CLOCK_THREAD_CPUTIME_ID);
  return NULL;
}

static void burn_in_two(long ms) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, help, &ms) == 0);
  burn(ms);
  pthread_join(thread, NULL);
}

__attribute__((noinline)) static void keep_megabyte(void) { kept = malloc(1000000); }

static void print_state(void) {
  char line[128];
  FILE *status = fopen("/proc/self/status", "r");
  CHECK(status != NULL);
  while (fgets(line, sizeof line, status) != NULL)
    if (strncmp(line, "RssAnon:", 8) == 0)
      printf("memory_kb %ld\n", strtol(line + 8, NULL, 10));
  fclose(status);
  printf("cpu_ns %lld\n", read_ns(CLOCK_THREAD_CPUTIME_ID) + helpers_ns);
  fflush(stdout);
}

static void limit_files(rlim_t bytes) {
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}) == 0);
}

static void check_refusals(void) {
  struct {
    struct cpuprof_windows_options options;
    int later_field;
  } later = {{.size = sizeof later}, 1};
  CHECK(cpuprof_windows_stop() == -ESRCH);
  CHECK(cpuprof_windows_start(NULL, NULL) == -EINVAL);
  CHECK(cpuprof_windows_start("/dev/null", NULL) == -ENOTDIR);
  CHECK(cpuprof_windows_start("w", &later.options) == -E2BIG);
  CHECK(cpuprof_windows_start("w", &(struct cpuprof_windows_options){.freq = -1}) == -EINVAL);
  CHECK(cpuprof_windows_start("w", &(struct cpuprof_windows_options){.window_ms = ~0U}) == -EINVAL);
  CHECK(cpuprof_windows_start("w", NULL) == 0);
  CHECK(cpuprof_windows_start("w", NULL) == -EBUSY);
  CHECK(cpuprof_windows_stop() == 0);
}

static void step(const char *word, long number) {
  if (strcmp(word, "burn") == 0)
    burn(number);
  else if (strcmp(word, "pair") == 0)
    burn_in_two(number);
  else if (strcmp(word, "keep") == 0)
    keep_megabyte();
  else if (strcmp(word, "print") == 0)
    print_state();
  else if (strcmp(word, "limit") == 0)
    limit_files(number < 0 ? RLIM_INFINITY : (rlim_t)number);
  else if (strcmp(word, "start") == 0)
    CHECK(cpuprof_windows_start("w", &(struct cpuprof_windows_options){.window_ms = number}) == 0);
  else if (strcmp(word, "stop") == 0)
    CHECK(cpuprof_windows_stop() == 0);
  else if (strcmp(word, "refusals") == 0)
    check_refusals();
  else if (strcmp(word, "chdir") == 0)
    CHECK(chdir("/") == 0);
  else if (strcmp(word, "fork") == 0)
    CHECK(fork() == 0 || wait(NULL) > 0);
  else if (strcmp(word, "exec") == 0)
    execlp("true", "true", NULL);
  else if (strcmp(word, "term") == 0)
    raise(SIGTERM);
  else
    CHECK(!"the word is known");
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    const char *word = strsep(&argv[i], "=");
    step(word, argv[i] != NULL ? strtol(argv[i], NULL, 10) : 0);
  }
  return 0;
}
