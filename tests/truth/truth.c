/* A program that knows its own profile. It spends CPU time in functions named
 * part_*, measures each with the thread's CPU clock, and prints "NAME SECONDS".
 * A profiler's cumulative time for each function should equal that line.
 *
 *   cc -O2 -g -pthread truth.c -o truth && ./truth SCENARIO [SECONDS]
 *
 * The scenario loop_Nns is a loop with a period of N nanoseconds.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PARTS = 4, US = 1000, MS = 1000000 };

static _Atomic int64_t spent[PARTS];
static int64_t budget;

static int64_t now(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static int64_t total(void) { return spent[0] + spent[1] + spent[2] + spent[3]; }

static void spin(int64_t ns) {
  for (int64_t end = now(CLOCK_MONOTONIC) + ns; now(CLOCK_MONOTONIC) < end;)
    for (volatile int i = 0; i < 2000; i = i + 1) {
    }
}

static void read_zeros(int64_t ns) {
  static char buffer[1 << 20];
  int fd = open("/dev/zero", O_RDONLY);
  for (int64_t end = now(CLOCK_MONOTONIC) + ns; now(CLOCK_MONOTONIC) < end;)
    if (read(fd, buffer, sizeof buffer) < 0)
      exit(1);
  close(fd);
}

#define PART(name, index)                                                                          \
  __attribute__((noinline)) void name(void (*work)(int64_t), int64_t ns) {                         \
    int64_t before = now(CLOCK_THREAD_CPUTIME_ID);                                                 \
    work(ns);                                                                                      \
    spent[index] += now(CLOCK_THREAD_CPUTIME_ID) - before;                                         \
  }
PART(part_a, 0)
PART(part_b, 1)
PART(part_c, 2)
PART(part_d, 3)

/* One thread, three functions at 50/30/20, in slices of uneven length. */
static void split(void) {
  while (total() < budget) {
    int64_t slice = (500 + rand() % 3000) * US;
    part_a(spin, 5 * slice);
    part_b(spin, 3 * slice);
    part_c(spin, 2 * slice);
  }
}

static void *named_worker(void *arg) {
  static void (*const parts[])(void (*)(int64_t), int64_t) = {part_a, part_b, part_c, part_d};
  static const char *const names[] = {"worker-a", "worker-b", "worker-c", "worker-d"};
  intptr_t i = (intptr_t)arg;
  pthread_setname_np(pthread_self(), names[i]);
  while (spent[i] < budget * (i + 1) / 10)
    parts[i](spin, 5 * MS);
  return NULL;
}

/* Four named threads at 10/20/30/40. */
static void threads(void) {
  pthread_t worker[PARTS];
  for (intptr_t i = 0; i < PARTS; i++)
    pthread_create(&worker[i], NULL, named_worker, (void *)i);
  for (int i = 0; i < PARTS; i++)
    pthread_join(worker[i], NULL);
}

static void *brief_worker(void *arg) {
  part_b(spin, 2 * MS);
  return arg;
}

/* Half of the time goes to threads that live for 2 ms. */
static void brief(void) {
  while (total() < budget) {
    pthread_t worker;
    pthread_create(&worker, NULL, brief_worker, NULL);
    pthread_join(worker, NULL);
    part_a(spin, (1000 + rand() % 2000) * US);
  }
}

/* Half of the time goes to system calls. */
static void kernel(void) {
  while (total() < budget) {
    part_a(spin, (5 + rand() % 20) * MS);
    part_b(read_zeros, (5 + rand() % 20) * MS);
  }
}

static void *bursty_worker(void *arg) {
  while (total() < budget) {
    part_b(spin, (200 + rand() % 400) * US);
    usleep(100 + rand() % 400);
  }
  return arg;
}

/* A thread that wakes for a moment, beside one that never sleeps. */
static void bursty(void) {
  pthread_t worker;
  pthread_create(&worker, NULL, bursty_worker, NULL);
  while (total() < budget)
    part_a(spin, 5 * MS);
  pthread_join(worker, NULL);
}

/* A loop that runs in step with the wall clock, as a game or audio loop does. */
static void loop_every(int64_t period) {
  while (total() < budget) {
    int64_t phase = now(CLOCK_MONOTONIC) % period;
    if (phase < period / 2)
      part_a(spin, period / 2 - phase);
    else
      part_b(spin, period - phase);
  }
}

static int64_t given_period;

static void loop_given(void) { loop_every(given_period); }
static void lockstep(void) { loop_every(4 * MS); }
static void loop_1000hz(void) { loop_every(1 * MS); }
static void loop_100hz(void) { loop_every(10 * MS); }
static void loop_60hz(void) { loop_every(16666667); }

/* Half of the time goes to system calls, 100 microseconds at a stretch. */
static void short_calls(void) {
  while (total() < budget) {
    part_a(spin, (50 + rand() % 100) * US);
    part_b(read_zeros, (50 + rand() % 100) * US);
  }
}

static void touch_new_pages(int64_t ns) {
  static volatile char pages[32][4096] __attribute__((aligned(4096)));
  for (int64_t end = now(CLOCK_MONOTONIC) + ns; now(CLOCK_MONOTONIC) < end;) {
    madvise((void *)pages, sizeof pages, MADV_DONTNEED);
    for (int i = 0; i < 32; i++)
      pages[i][0] = 1;
  }
}

/* Half of the time goes to page faults. */
static void faults(void) {
  while (total() < budget) {
    part_a(spin, (100 + rand() % 400) * US);
    part_b(touch_new_pages, (100 + rand() % 400) * US);
  }
}

static void *pool_worker(void *arg) {
  while (total() < budget) {
    ((intptr_t)arg % 4 == 0 ? part_a : part_b)(spin, (100 + rand() % 400) * US);
    usleep(20000 + rand() % 80000);
  }
  return NULL;
}

/* 200 threads that each wake now and then for a short task. */
static void pool(void) {
  pthread_t worker[200];
  for (intptr_t i = 0; i < 200; i++)
    pthread_create(&worker[i], NULL, pool_worker, (void *)i);
  for (int i = 0; i < 200; i++)
    pthread_join(worker[i], NULL);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {{"split", split},
                   {"threads", threads},
                   {"brief", brief},
                   {"kernel", kernel},
                   {"bursty", bursty},
                   {"lockstep", lockstep},
                   {"loop_1000hz", loop_1000hz},
                   {"loop_100hz", loop_100hz},
                   {"loop_60hz", loop_60hz},
                   {"short_calls", short_calls},
                   {"faults", faults},
                   {"pool", pool},
                   {"loop_Nns", loop_given}};

  budget = (int64_t)((argc > 2 ? strtod(argv[2], NULL) : 3) * 1e9);
  const char *name = argc > 1 ? argv[1] : "";
  char *unit;
  given_period = strncmp(name, "loop_", 5) == 0 ? strtoll(name + 5, &unit, 10) : 0;
  if (given_period > 0 && strcmp(unit, "ns") == 0)
    name = "loop_Nns";
  for (size_t s = 0; s < sizeof scenarios / sizeof *scenarios; s++) {
    if (strcmp(name, scenarios[s].name) != 0)
      continue;
    scenarios[s].run();
    for (int i = 0; i < PARTS; i++)
      if (spent[i])
        printf("part_%c %.4f\n", 'a' + i, (double)spent[i] / 1e9);
    return 0;
  }
  fputs("usage: truth SCENARIO [SECONDS]\n", stderr);
  return 2;
}
