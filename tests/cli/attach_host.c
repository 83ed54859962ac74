/* Programs to attach to. Each prints "ready", and runs until a file named "stop" exists.
 *
 *   waits        works and waits in epoll_wait by turns, and counts what a profiler might disturb
 *   threads N    one busy thread beside N idle ones
 *   churn        keeps starting threads that burn 20 ms each
 *   deep         burns under 40 KiB of frames
 *   naps         one busy thread, and one that sleeps under frames that need their frame pointers
 *   orphan       the first thread ends, and another burns
 *   spawn ARG... starts a program with posix_spawnp
 *   raw ARG...   becomes a program without libc's exec
 *   raw-children ARG...  has eight children do that, one after another
 */
#include "live/support/burn.h"

#include <alloca.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static BURNER(burn);

static volatile sig_atomic_t signals;

static int goes_on(void) { return access("stop", F_OK) != 0; }

static void say_ready(void) { dprintf(STDOUT_FILENO, "pid %d\nready\n", (int)getpid()); }

static void *burn_on(void *unused) {
  while (goes_on())
    burn(10);
  return unused;
}

static pthread_t start(void *(*routine)(void *)) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  if (pthread_create(&thread, &attributes, routine, NULL) != 0)
    exit(99);
  return thread;
}

static void count_signal(int number) { signals += number != 0; }

/* It sends itself signals only while it works, so any EINTR is the profiler's doing. */
static int waits(void) {
  const int fd = epoll_create1(0);
  int interrupted = 0, sent = 0;
  struct epoll_event event;
  signal(SIGRTMIN, count_signal);
  say_ready();
  while (goes_on()) {
    for (int i = 0; i < 50; i++)
      sent += kill(getpid(), SIGRTMIN) == 0;
    interrupted += epoll_wait(fd, &event, 1, sent % 200 == 0) < 0 && errno == EINTR;
  }
  printf("interrupted %d\nmissing %d\n", interrupted, sent - signals);
  return 7;
}

static void *idle(void *unused) {
  pause();
  return unused;
}

static void *burn_briefly(void *unused) {
  burn(20);
  return unused;
}

static void *start_threads(void *unused) {
  while (goes_on())
    pthread_join(start(burn_briefly), NULL);
  return unused;
}

OWN_FRAME static void descend(int levels) {
  volatile char room[4096];
  room[0] = 0;
  if (levels > 0)
    descend(levels - 1);
  else
    burn_on(NULL);
  room[1] = room[0];
}

OWN_FRAME static void nap_inner(size_t bytes) {
  memset(alloca(bytes), 0, bytes);
  __asm__ volatile("" ::: "memory");
  usleep(50000);
}

static void *nap_outer(void *unused) {
  while (goes_on()) {
    volatile char *room = alloca(64 + signals);
    room[0] = 0;
    nap_inner(64 + room[0]);
  }
  return unused;
}

static int spawn(char **arguments) {
  pid_t child;
  int status = -1;
  if (posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0)
    waitpid(child, &status, 0);
  return status != 0;
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  if (strcmp(mode, "waits") == 0)
    return waits();
  if (strcmp(mode, "spawn") == 0)
    return spawn(argv + 2);
  if (strcmp(mode, "raw") == 0)
    return (int)syscall(SYS_execve, argv[2], argv + 2, environ);
  if (strcmp(mode, "raw-children") == 0) {
    for (int i = 0; i < 8; i++, wait(NULL))
      if (fork() == 0)
        _exit((int)syscall(SYS_execve, argv[2], argv + 2, environ));
    return 0;
  }
  for (long left = strcmp(mode, "threads") == 0 ? strtol(argv[2], NULL, 10) : 0; left > 0; left--)
    start(idle);
  if (strcmp(mode, "naps") == 0)
    start(nap_outer);
  say_ready();
  if (strcmp(mode, "orphan") == 0) {
    start(burn_on);
    pthread_exit(NULL);
  } else if (strcmp(mode, "churn") == 0) {
    pthread_join(start(start_threads), NULL);
  } else {
    descend(strcmp(mode, "deep") == 0 ? 10 : 0);
  }
  return 0;
}
