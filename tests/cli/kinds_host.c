/* Allocates, waits and computes known amounts, and forks a child that allocates. With any
 * argument it kills itself halfway. */
#include <dlfcn.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void *volatile block;

__attribute__((noinline)) static void churn(void) {
  for (int i = 0; i < 1000; i++)
    free(block = malloc(4000));
}

__attribute__((noinline)) static void leak(void) { block = malloc(1000000); }

__attribute__((noinline)) static void leak_in_child(void) { block = malloc(2000000); }

__attribute__((noinline)) static void wait_in_vain(void) {
  sem_t semaphore;
  struct timespec end;
  sem_init(&semaphore, 0, 0);
  clock_gettime(CLOCK_REALTIME, &end);
  end.tv_nsec += 100000000;
  end.tv_sec += end.tv_nsec / 1000000000;
  end.tv_nsec %= 1000000000;
  sem_timedwait(&semaphore, &end);
}

__attribute__((noinline)) static void compute(void) {
  while (clock() < CLOCKS_PER_SEC / 10)
    for (volatile int i = 0; i < 100000; i++)
      continue;
}

static void print_jemalloc_bytes(void) {
  int (*control)(const char *, void *, size_t *, void *, size_t);
  uint64_t bytes = 0;
  size_t size = sizeof bytes;
  *(void **)&control = dlsym(RTLD_DEFAULT, "mallctl");
  if (control != NULL && control("thread.allocated", &bytes, &size, NULL, 0) == 0)
    printf("jemalloc %llu\n", (unsigned long long)bytes);
}

int main(int argc, char **argv) {
  (void)argv;
  churn();
  leak();
  wait_in_vain();
  if (argc > 1)
    raise(SIGKILL);
  compute();
  if (fork() == 0) {
    leak_in_child();
    return 0;
  }
  wait(NULL);
  print_jemalloc_bytes();
  return 0;
}
