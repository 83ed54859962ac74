/* Does to the shared memory of cpuprof record what a faulty program might, and has a library whose
 * constructor and destructor work. */
#include "../live/support/burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static BURNER(burn);

#ifdef AS_LIBRARY

__attribute__((constructor)) static void warm_up(void) { burn(150); }
__attribute__((destructor)) static void cool_down(void) { burn(150); }

#else

__attribute__((noinline)) static void work(int ms) { burn(ms); }

static void scribble(unsigned seed) {
  char line[512];
  uintptr_t low = 0, high = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (maps != NULL && fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, "/SYSV") != NULL) {
      char *end;
      low = strtoul(line, &end, 16);
      high = strtoul(end + 1, NULL, 16);
    }
  }
  if (maps == NULL || fclose(maps) != 0 || low == 0)
    exit(9);
  for (uint32_t *word = (uint32_t *)low; word < (uint32_t *)high; word++)
    *word = seed < 2 ? -seed : (uint32_t)rand_r(&seed) * 3U;
}

static void *count_threads(void *unused) {
  work(100);
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  while (status != NULL && fgets(line, sizeof line, status) != NULL)
    if (strncmp(line, "Threads:", strlen("Threads:")) == 0)
      fputs(line, stdout);
  if (status != NULL)
    fclose(status);
  return unused;
}

__attribute__((noinline)) static void fork_often(void) {
  enum { BYTES = 64 << 20 };
  static char *volatile memory;
  memory = memset(calloc(1, BYTES), 1, BYTES);
  for (const clock_t until = clock() + CLOCKS_PER_SEC / 2; clock() < until; wait(NULL))
    if (fork() == 0)
      _exit(0);
  free(memory);
}

/* As if no tick found this thread running. The kernel numbers a process's timers from 0. */
static void put_timers_off(void) {
  const struct itimerspec far = {.it_interval.tv_sec = 1000, .it_value.tv_sec = 1000};
  for (int id = 0; id < 8; id++)
    syscall(SYS_timer_settime, id, 0, &far, NULL);
}

int main(int argc, char **argv) {
  pthread_t thread;
  const char *what = argc > 1 ? argv[1] : "";
  if (strcmp(what, "scribble") == 0)
    scribble((unsigned)strtoul(argv[2], NULL, 10));
  if (strcmp(what, "threads") == 0 && pthread_create(&thread, NULL, count_threads, NULL) == 0)
    pthread_join(thread, NULL);
  if (strcmp(what, "deaf") == 0) {
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_C(1) << (SIGPROF - 1)}, NULL, 8);
    work(400);
  }
  if (strcmp(what, "missed") == 0)
    put_timers_off();
  if (strcmp(what, "fork") == 0)
    fork_often();
  work(100);
  if (strcmp(what, "raw") == 0)
    syscall(SYS_exit_group, 0);
  const char *end = argc > 2 ? argv[2] : "";
  if (strcmp(end, "_exit") == 0)
    _exit(0);
  if (strcmp(end, "exec") == 0)
    execlp("true", "true", NULL);
  if (strcmp(end, "term") == 0)
    raise(SIGTERM);
  return 0;
}

#endif
