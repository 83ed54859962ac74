/* Follows its arguments in turn, and prints the CPU time that it has used, in nanoseconds. */
#include <cpuprof/service.h>

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
  ((condition) ? (void)0 : (fprintf(stderr, "%s: %s\n", #condition, cpuprof_last_error()), abort()))

static long long cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(void) {
  for (const long long until_ns = cpu_ns() + 300000000; cpu_ns() < until_ns;)
    for (volatile int i = 0; i < 100000; i++)
      continue;
  CHECK(dprintf(STDOUT_FILENO, "%lld\n", cpu_ns()) > 0);
}

static __attribute__((noinline)) void burn_parent(void) { spin(); }
static __attribute__((noinline)) void burn_child(void) { spin(); }

static void fork_child(void) {
  int status = 0;
  if (fork() == 0) {
    burn_child();
    exit(0);
  }
  CHECK(wait(&status) > 0 && status == 0);
}

static void await_file(void) {
  while (access("go", F_OK) != 0)
    usleep(10000);
}

static void use_openssl(void) {
  void *library = dlopen("libssl.so.3", RTLD_NOW);
  int (*init)(uint64_t, void *) =
      library != NULL ? (int (*)(uint64_t, void *))dlsym(library, "OPENSSL_init_ssl") : NULL;
  CHECK(library == NULL || init(0, NULL) == 1);
}

static void *exit_now(void *unused) { exit(unused != NULL); }

static void exit_from_thread(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, exit_now, NULL) == 0);
  pthread_join(thread, NULL);
}

static void start(void) {
  const struct cpuprof_push_options options = {
      .size = sizeof options, .service = "api", .labels = "a=b", .window_ms = 100};
  CHECK(cpuprof_push_stop() == -ESRCH && cpuprof_push_start(NULL, NULL) == -EINVAL);
  CHECK(cpuprof_push_start(getenv("URL"), &options) == 0);
  CHECK(cpuprof_push_start(getenv("URL"), NULL) == -EBUSY);
}

static void stop(void) { CHECK(cpuprof_push_stop() == 0); }
static void stop_with_loss(void) { CHECK(cpuprof_push_stop() == -EIO); }
static void label(void) { CHECK(cpuprof_label_set("http-route", "/\xff") == 0); }

static void label_fully(void) {
  for (char key[] = "a"; key[0] < 'a' + 16; key[0]++)
    CHECK(cpuprof_label_set(key, "1") == 0);
}

static void *nap(void *unused) {
  usleep(20000);
  return unused;
}

static void block(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, nap, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void terminate(void) { CHECK(raise(SIGTERM) == 0); }
static void exec_true(void) { execle("/bin/true", "true", NULL, (char *[]){NULL}); }

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } steps[] = {{"burn", burn_parent}, {"fork", fork_child},     {"await", await_file},
               {"start", start},      {"openssl", use_openssl}, {"thread-exit", exit_from_thread},
               {"stop", stop},        {"lose", stop_with_loss}, {"label", label},
               {"term", terminate},   {"exec", exec_true},      {"labels", label_fully},
               {"block", block}};
  for (int i = 1; i < argc; i++) {
    size_t step = 0;
    while (strcmp(steps[step].name, argv[i]) != 0)
      CHECK(++step < sizeof steps / sizeof *steps);
    steps[step].run();
  }
  return 0;
}
