/* Uses every feature of the library, beside those that the environment starts. It creates the file
 * "ready", and goes on with its last steps once there is a file "go". */
#include "live/support/burn.h"

#include <cpuprof.h>
#include <cpuprof/jemalloc.h>

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
  ((condition) ? (void)0 : (fprintf(stderr, "%s: %s\n", #condition, cpuprof_last_error()), exit(1)))

static BURNER(burn);

static void *volatile kept;

static void *work(void *unused) {
  CHECK(cpuprof_label_set("key", "value") == 0);
  kept = malloc(8 << 20);
  burn(50);
  usleep(50000);
  return unused;
}

static void run_thread(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
  CHECK(cpuprof_dump_to_file(0, 0, "dump.txt") == 0);
  CHECK(pthread_join(thread, NULL) == 0);
}

static void use_profile(cpuprof_profile *profile) {
  cpuprof_profile *loaded, *named;
  CHECK(cpuprof_profile_save(profile, "api.html") == 0);
  CHECK(cpuprof_profile_save(profile, "api.zst") == 0);
  CHECK(cpuprof_profile_load("api.zst", &loaded) == 0);
  CHECK(cpuprof_profile_symbolize(loaded, NULL, &named) == 0);
  cpuprof_profile_free(named);
  cpuprof_profile_free(loaded);
  cpuprof_profile_free(profile);
}

static void use_api(void) {
  const struct cpuprof_options wall = {.size = sizeof wall, .clock = CPUPROF_CLOCK_WALL};
  cpuprof_profile *profile;
  CHECK(cpuprof_session_start("wall", &wall) == 0);
  run_thread();
  CHECK(cpuprof_session_stop("wall", &profile) == 0);
  use_profile(profile);
  CHECK(cpuprof_profile_for(20, 4000, 0, &profile) == 0);
  use_profile(profile);
  const enum cpuprof_kind kinds[] = {CPUPROF_HEAP, CPUPROF_BLOCK, CPUPROF_THREADCREATE,
                                     CPUPROF_HOLDERS};
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
    CHECK(cpuprof_snapshot(kinds[i], &profile) == 0);
    use_profile(profile);
  }
  if (getenv("MALLOC_CONF") != NULL) {
    CHECK(cpuprof_jemalloc_dump("jemalloc.prof") == 0);
    CHECK(cpuprof_jemalloc_write_stats("jemalloc.txt", NULL) == 0);
  }
}

static void ignore(int signal) { (void)signal; }

/* Each of these passes through a wrapper. */
static void change_the_process(void) {
  sigset_t sigprof;
  sigemptyset(&sigprof);
  sigaddset(&sigprof, SIGPROF);
  CHECK(dlclose(dlopen("libresolv.so.2", RTLD_NOW)) == 0);
  CHECK(setuid(geteuid()) == 0);
  CHECK(sigprocmask(SIG_BLOCK, &sigprof, NULL) == 0 && kill(getpid(), SIGPROF) == 0);
  CHECK(signal(SIGPROF, ignore) != SIG_ERR && sigprocmask(SIG_UNBLOCK, &sigprof, NULL) == 0);
  burn(20);
}

static void run_child(const char *end) {
  int status;
  const pid_t child = fork();
  if (child == 0) {
    burn(30);
    if (strcmp(end, "exec") == 0)
      execl("/bin/true", "true", NULL);
    raise(SIGTERM);
  }
  CHECK(waitpid(child, &status, 0) == child && status == (strcmp(end, "exec") == 0 ? 0 : SIGTERM));
}

int main(void) {
  if (getenv("CPUPROFILESIGNAL") != NULL)
    raise(SIGUSR2);
  use_api();
  FILE *ready = fopen("ready", "w");
  CHECK(ready != NULL && fclose(ready) == 0);
  while (access("go", F_OK) != 0)
    usleep(10000);
  run_child("exec");
  run_child("signal");
  change_the_process();
  burn(1100); /* long enough for a checkpoint */
  if (getenv("CPUPROFILESIGNAL") != NULL)
    raise(SIGUSR2);
  return 0;
}
