/* Allocates known amounts, in the scene that its argument names. Each site_ function is one row of
 * the profile. It is built without optimization, so that every call stays where it is written. */
#include "cpuprof.h"

#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((weak)) void free_sized(void *block, size_t size);
__attribute__((weak)) void free_aligned_sized(void *block, size_t alignment, size_t size);
__attribute__((weak)) void *mallocx(size_t size, int flags);
__attribute__((weak)) void *rallocx(void *block, size_t size, int flags);
__attribute__((weak)) size_t xallocx(void *block, size_t size, size_t extra, int flags);
__attribute__((weak)) void dallocx(void *block, int flags);
__attribute__((weak)) void sdallocx(void *block, size_t size, int flags);

enum { THREADS = 4, MANY = 4000000 };

static void *kept[MANY];
static volatile size_t too_much = SIZE_MAX / 2;
static pthread_barrier_t barrier;
static atomic_bool is_over;

static void set_rate(uint64_t rate) { assert(cpuprof_set_rate(CPUPROF_HEAP, rate) == 0); }

static void save(const char *path, unsigned flags) {
  cpuprof_profile *profile = NULL;
  assert(cpuprof_snapshot_with(CPUPROF_HEAP, flags, &profile) == 0);
  assert(cpuprof_profile_save(profile, path) == 0);
  assert(cpuprof_profile_save_heap_text(profile, "text") == 0);
  cpuprof_profile_free(profile);
}

#define SITE(name, call)                                                                           \
  static void *site_##name(size_t size) {                                                          \
    void *block = NULL;                                                                            \
    call;                                                                                          \
    assert(block != NULL);                                                                         \
    return block;                                                                                  \
  }
SITE(malloc, block = malloc(size))
SITE(other, block = malloc(size))
SITE(calloc, block = calloc(size / 4, 4))
SITE(realloc, block = realloc(site_other(1), size))
SITE(reallocarray, block = reallocarray(NULL, size / 4, 4))
SITE(posix_memalign, assert(posix_memalign(&block, 64, size) == 0))
SITE(aligned_alloc, block = aligned_alloc(64, size))
SITE(memalign, block = memalign(64, size))
SITE(valloc, block = valloc(size))
SITE(pvalloc, block = pvalloc(size))
SITE(rallocx, block = rallocx(site_other(1), size, 0))

static void entry_points(void) {
  void *(*const sites[])(size_t) = {site_malloc,       site_calloc,         site_realloc,
                                    site_reallocarray, site_posix_memalign, site_aligned_alloc,
                                    site_memalign,     site_valloc};
  set_rate(1);
  for (size_t i = 0; i < sizeof sites / sizeof *sites; i++) {
    kept[i] = sites[i](128);
    free(sites[i](256));
  }
  kept[10] = site_pvalloc(128); /* jemalloc has none, and could not free it */
  free_sized(site_other(0), 0);
  free_aligned_sized(site_aligned_alloc(64), 64, 64);
  assert(realloc(site_other(1), 0) == NULL);
  assert(realloc(kept[0], too_much) == NULL);
  assert(reallocarray(kept[0], too_much, 4) == NULL && errno == ENOMEM);
  assert(malloc(too_much) == NULL && calloc(too_much, 4) == NULL);
  save("all", 0);
  save("in_use", CPUPROF_ONLY_IN_USE);
}

static void amounts(void) {
  for (size_t i = 0; i < MANY; i++)
    kept[i] = site_malloc(100);
  for (size_t i = 0; i < 1000; i++)
    free(site_other(400000));
  for (size_t i = 0; i < 100; i++)
    free(site_memalign(4000000));
  save("all", 0);
}

static void many(void) {
  enum { BLOCKS = 200000 };
  set_rate(1);
  for (size_t i = 0; i < BLOCKS; i++)
    kept[i] = site_malloc(8);
  set_rate(0);
  for (size_t i = 0; i < BLOCKS; i++)
    if (i % 100 != 0)
      free(kept[i]);
  free(site_other(1 << 24));
  save("all", 0);
}

static void *work_in_steps(void *argument) {
  void **own = argument;
  free(site_calloc(4)); /* draws a gap at the old rate */
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  for (size_t i = 0; i < 2000; i++) {
    own[i] = site_malloc(10);
    free(site_other(20));
  }
  return NULL;
}

static void threads(void) {
  pthread_t workers[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  set_rate(1ULL << 40);
  for (size_t i = 0; i < THREADS; i++)
    assert(pthread_create(&workers[i], NULL, work_in_steps, &kept[i * 2000]) == 0);
  pthread_barrier_wait(&barrier);
  set_rate(1);
  pthread_barrier_wait(&barrier);
  for (size_t i = 0; i < THREADS; i++)
    pthread_join(workers[i], NULL);
  for (size_t i = 0; i < 5000; i++)
    free(kept[i]);
  save("all", 0);
}

/* Its handlers are older than the profiler's, so they run while that one's locks are held. */
static pthread_mutex_t fork_mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_forking;
static bool stalls_fork;
static void *freed_in_fork;

static void lock_for_fork(void) {
  is_forking = true;
  pthread_mutex_lock(&fork_mutex);
  free(freed_in_fork);
  freed_in_fork = NULL;
}

static void unlock_after_fork(void) { pthread_mutex_unlock(&fork_mutex); }

static void register_early(int argc, char **argv) {
  stalls_fork = argc == 2 && strcmp(argv[1], "stalled_forks") == 0;
  if (stalls_fork)
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}
__attribute__((section(".preinit_array"), used)) static void (*early)(int,
                                                                      char **) = register_early;

static void *hold_up_fork(void *block) {
  pthread_mutex_lock(&fork_mutex);
  pthread_barrier_wait(&barrier);
  while (stalls_fork && !is_forking)
    usleep(1000);
  free(block);
  free(malloc(1));
  pthread_mutex_unlock(&fork_mutex);
  while (!is_over)
    free(site_calloc(4));
  return NULL;
}

static void forks(void) {
  pthread_t worker;
  set_rate(1);
  kept[0] = site_malloc(100);
  kept[1] = site_malloc(200);
  freed_in_fork = site_other(1);
  pthread_barrier_init(&barrier, NULL, 2);
  assert(pthread_create(&worker, NULL, hold_up_fork, site_other(2)) == 0);
  pthread_barrier_wait(&barrier);
  for (int round = 0, status; round < 5; round++) {
    if (fork() == 0) {
      free(kept[0]);
      kept[0] = site_memalign(64);
      if (round == 0)
        save("child", 0);
      _exit(0);
    }
    assert(wait(&status) > 0 && status == 0);
  }
  is_over = true;
  pthread_join(worker, NULL);
  free(freed_in_fork);
  save("all", 0);
}

static void profiler_at_work(void) {
  cpuprof_profile *profile = NULL;
  const struct cpuprof_table *table = NULL;
  assert(cpuprof_start(1000, 0) == 0 && cpuprof_label_set("key", "value") == 0);
  for (size_t i = 0; i < 20000; i++)
    free(site_malloc(10));
  save("early", 0);
  assert(cpuprof_stop(&profile) == 0 && cpuprof_profile_table(profile, &table) == 0);
  assert(cpuprof_profile_save(profile, "cpu.svg") == 0);
  assert(cpuprof_profile_save_heap_text(profile, "cpu.heap") == -EINVAL);
  cpuprof_profile_free(profile);
}

/* The sites have their own maxima at other times than the total has. */
static void spike(void) {
  enum { SMALL = 1000, COUNT = 400000 };
  const size_t count = getenv("CPUPROFILE_HEAP_RATE") != NULL ? COUNT / 100 : COUNT;
  free(site_other(count * SMALL));
  kept[count] = site_calloc(count * SMALL / 4);
  for (size_t i = 0; i < count; i++)
    kept[i] = site_malloc(SMALL);
  for (size_t i = 0; i < count; i++)
    free(kept[i]);
  kept[0] = site_memalign(count * SMALL / 2);
  save("all", 0);
  save("in_use", CPUPROF_ONLY_IN_USE);
  if (fork() == 0) {
    free(kept[0]);
    free(site_valloc(SMALL));
    save("child", 0);
    _exit(0);
  }
  assert(wait(NULL) > 0);
  if (getenv("KILL") != NULL)
    raise(SIGKILL);
  if (getenv("CPUPROFILE_HTTP") != NULL)
    assert(system("curl -sf --unix-socket socket -o change localhost/debug/pprof/heap?seconds=1") ==
           0);
}

static void extended(void) {
  assert((dlsym(RTLD_DEFAULT, "sdallocx") != NULL) == (mallocx != NULL));
  set_rate(1);
  dallocx(site_malloc(100), 0);
  sdallocx(site_malloc(200), 200, 0);
  kept[0] = site_rallocx(5000);
  assert(rallocx(kept[0], too_much, 0) == NULL && xallocx(kept[0], 5000, 0, 0) >= 5000);
  save("all", 0);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*play)(void);
  } scenes[] = {{"entry_points", entry_points},
                {"amounts", amounts},
                {"many", many},
                {"spike", spike},
                {"threads", threads},
                {"forks", forks},
                {"stalled_forks", forks},
                {"extended", extended},
                {"profiler_at_work", profiler_at_work}};
  for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
    if (strcmp(argv[1], scenes[i].name) == 0) {
      scenes[i].play();
      return 0;
    }
  }
  const int result = cpuprof_set_rate(CPUPROF_HEAP, 1);
  puts(cpuprof_last_error());
  return result == -ENOTSUP ? 0 : 1;
}
