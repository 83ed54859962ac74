/* Saves a profile to the path given while it watches for children, and fails if it sees one. */
#include "nest.h"

#include <cpuprof.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static atomic_int signals, children, forks;
static atomic_bool finished;

static void on_child(int number) {
  (void)number;
  signals++;
}

static void on_fork(void) { forks++; }

static void look_for_child(int flags) {
  if (waitpid(-1, NULL, WNOHANG | flags) != -1 || errno != ECHILD) {
    children++;
  }
}

static void *watch(void *unused) {
  while (!finished) {
    look_for_child(0);
    usleep(200);
  }
  return unused;
}

int main(int argc, char **argv) {
  pthread_t watcher;
  signal(SIGCHLD, on_child);
  if (argc != 2 || pthread_atfork(on_fork, NULL, NULL) != 0 || cpuprof_start(1000, 1) != 0) {
    return 2;
  }
  while (clock() < CLOCKS_PER_SEC / 10) {
    nest_work();
  }
  if (pthread_create(&watcher, NULL, watch, NULL) != 0 || cpuprof_stop_to_file(argv[1]) != 0) {
    return 2;
  }
  finished = 1;
  pthread_join(watcher, NULL);
  look_for_child(__WALL); /* Nor is one of any other kind left behind. */
  printf("%d signals, %d children, %d forks\n", signals, children, forks);
  return signals + children + forks != 0;
}
