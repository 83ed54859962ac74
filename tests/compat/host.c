/* A program written for gperftools. Its first argument names a scene; a failed check ends it. */
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <gperftools/profiler.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WITH_CPUPROF
#include <cpuprof.h>
#endif

#define APART __attribute__((noinline))

_Static_assert(sizeof(struct ProfilerOptions) == 16, "as in gperftools");
_Static_assert(sizeof(struct ProfilerState) == 1048, "as in gperftools");

static long long cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

#define SPINNER(name)                                                                              \
  APART static void name(int ms) {                                                                 \
    for (const long long until_ms = cpu_ms() + ms; cpu_ms() < until_ms;)                           \
      for (volatile int i = 0; i < 200000; i++)                                                    \
        __asm__ volatile("" : : "r"(#name));                                                       \
  }

SPINNER(spin_first)
SPINNER(spin_second)

static long size_of(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? status.st_size : -1;
}

static void expect_idle(void) {
  struct ProfilerState state;
  memset(&state, 1, sizeof state);
  ProfilerGetCurrentState(&state);
  assert(!state.enabled && !state.start_time && !state.profile_name[0] && !state.samples_gathered);
  assert(!ProfilingIsEnabledForAllThreads());
}

static void calls(void) {
  struct ProfilerState state;
  ProfilerRegisterThread(), ProfilerEnable(), ProfilerDisable(), ProfilerFlush(), ProfilerStop();
  expect_idle();
  assert(ProfilerStart("missing/cpu.prof") == 0);
  expect_idle();
  assert(ProfilerStart("first.prof") == 1 && ProfilingIsEnabledForAllThreads());
  assert(ProfilerStart("refused.prof") == 0 && size_of("refused.prof") < 0);
  const long empty_size = size_of("first.prof");
  spin_first(300);
  ProfilerFlush();
  assert(size_of("first.prof") > empty_size);
  ProfilerGetCurrentState(&state);
  assert(state.enabled && strcmp(state.profile_name, "first.prof") == 0);
  assert(state.samples_gathered > 0 && state.start_time > 0 && state.start_time <= time(NULL) + 1);
  ProfilerStop();
  expect_idle();
  assert(ProfilerStart("second.prof") == 1);
  spin_second(300);
}

static void named(void) {
  struct ProfilerState state;
  ProfilerGetCurrentState(&state);
  printf("%d %s\n", (int)getpid(), state.profile_name);
}

static const volatile int *live_count(struct ProfilerState *state) {
  const volatile int *count;
  ProfilerGetCurrentState(state);
  memcpy(&count, strchr(state->profile_name, '\0') + 1, sizeof count);
  assert(count != NULL);
  return count;
}

/* Takes the pointer while idle and then only polls it, as gperftools' own test does. */
static void counted(void) {
  struct ProfilerState state;
  const volatile int *count = live_count(&state);
  assert(*count == 0 && ProfilerStart("first.prof"));
  const long long started_ms = cpu_ms();
  int changes = 0;
  for (int seen = 0; seen < 30; spin_first(1)) {
    assert(cpu_ms() - started_ms < 5000);
    changes += *count != seen;
    seen = *count;
  }
  assert(changes > 5 && cpu_ms() - started_ms > 200);
  assert(live_count(&state) == count && abs(state.samples_gathered - *count) <= 2);
  ProfilerStop();
  assert(*count >= 30);

  /* This name leaves no room for the pointer. */
  char path[sizeof state.profile_name - 2] = ".";
  memset(path + 1, '/', sizeof path - 3);
  path[sizeof path - 2] = 'x';
  assert(ProfilerStart(path) && *count < 5);
  ProfilerGetCurrentState(&state);
  assert(strcmp(state.profile_name, path) == 0 && state.samples_gathered < 5);
  assert(state.profile_name[sizeof path] == 0 && state.profile_name[sizeof path + 1] == 0);
}

static __thread int is_wanted;

static int filter(void *argument) {
  assert(strcmp(argument, "argument") == 0);
  errno = EDOM;
  return is_wanted;
}

static void *run_unwanted(void *unused) {
  errno = 0;
  spin_second(300);
  assert(errno == 0);
  return unused;
}

static void filtered(void) {
  pthread_t thread;
  is_wanted = 1;
#ifdef WITH_CPUPROF
  assert(cpuprof_start(0, 0) == 0);
#endif
  assert(ProfilerStartWithOptions("cpu.prof", &(struct ProfilerOptions){filter, "argument"}));
  assert(pthread_create(&thread, NULL, run_unwanted, NULL) == 0);
  spin_first(300);
  pthread_join(thread, NULL);
  ProfilerStop();
#ifdef WITH_CPUPROF
  assert(cpuprof_stop_to_file("all.txt") == 0);
#endif
}

/* The system call itself, as the library sees through pthread_sigmask. */
static void blocked(void) {
  long (*raw)(long, ...) = (long (*)(long, ...))dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");
  const unsigned long mask = 1UL << (SIGPROF - 1);
  raw(SYS_rt_sigprocmask, SIG_BLOCK, &mask, NULL, sizeof mask);
  spin_first(300);
}

static void forked(void) {
  assert(ProfilerStart("cpu.prof"));
  const pid_t child = fork();
  if (child == 0) {
    spin_second(300);
    _exit(0);
  }
  spin_first(300);
  waitpid(child, NULL, 0);
  printf("%d\n", child);
}

static void *stack[64], *skipped[2];
static volatile int depth, skipped_depth;

static void on_signal(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  if (depth != 0)
    return;
  skipped_depth = ProfilerGetStackTrace(skipped, 2, 1, context);
  depth = ProfilerGetStackTrace(stack, 64, 0, context);
}

APART static void await_signal(void) {
  volatile char large_frame[200 << 10];
  large_frame[0] = 0;
  while (depth == large_frame[0])
    continue;
}

/* Prints the address of each call, from within a handler for the program's own SIGPROF. */
static void traced(int is_on_alternate_stack) {
  static char alternate[256 << 10];
  if (is_on_alternate_stack)
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  const int flags = SA_SIGINFO | (is_on_alternate_stack ? SA_ONSTACK : 0);
  sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = flags}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
  await_signal();
  assert(skipped_depth == 2 && skipped[0] == stack[1] && skipped[1] == stack[2]);
  for (int i = 0; i < depth; i++)
    printf("%p\n", (void *)((char *)stack[i] - (i != 2)));
}

static void ends_by(const char *way) {
  assert(ProfilerStart("cpu.prof"));
  spin_first(300);
  if (strcmp(way, "sigterm") == 0)
    raise(SIGTERM);
  if (strcmp(way, "exec") == 0)
    execlp("awk", "awk", "BEGIN { for (i = 0; i < 3000000; i++) sum += i }", NULL);
  _exit(0);
}

int main(int count, char **arguments) {
  assert(count > 1);
  const char *scene = arguments[1];
  if (strcmp(scene, "spin") == 0)
    spin_first(count > 2 ? (int)strtol(arguments[2], NULL, 10) : 0);
  else if (strcmp(scene, "calls") == 0)
    calls();
  else if (strcmp(scene, "named") == 0)
    named();
  else if (strcmp(scene, "counted") == 0)
    counted();
  else if (strcmp(scene, "filtered") == 0)
    filtered();
  else if (strcmp(scene, "blocked") == 0)
    blocked();
  else if (strcmp(scene, "forked") == 0)
    forked();
  else if (strcmp(scene, "traced") == 0)
    traced(getenv("ALTERNATE_STACK") != NULL);
  else
    ends_by(scene);
  return 0;
}
