/* Uses cpuprof/jemalloc.h in the way that its argument names. */
#include <cpuprof/jemalloc.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define CHECK(condition) check(condition, #condition)

enum { BLOCK_BYTES = 4096, BLOCKS = 10000 };

static void *volatile kept;

static void check(int holds, const char *text) {
  if (holds)
    return;
  (void)fprintf(stderr, "not true: %s; last error: %s\n", text, cpuprof_last_error());
  exit(1);
}

__attribute__((noinline)) static void keep_blocks(void) {
  for (int i = 0; i < BLOCKS; i++)
    kept = malloc(BLOCK_BYTES);
}

__attribute__((noinline)) static void drop_blocks(void) {
  for (int i = 0; i < BLOCKS; i++)
    free(kept = malloc(BLOCK_BYTES));
}

/* The bytes in use that the function allocated itself; -1 if it is in no stack. */
static int64_t bytes_of(const char *function, unsigned flags) {
  cpuprof_profile *profile;
  int64_t bytes = -1;
  CHECK(cpuprof_snapshot_with(CPUPROF_JEMALLOC, flags, &profile) == 0);
  for (size_t i = 0; i < cpuprof_profile_stack_count(profile); i++) {
    const struct cpuprof_stack *stack;
    CHECK(cpuprof_profile_stack(profile, i, &stack) == 0);
    if (strcmp(stack->functions[stack->depth - 1], function) == 0)
      bytes = (bytes < 0 ? 0 : bytes) + stack->weight;
  }
  cpuprof_profile_free(profile);
  return bytes;
}

static int rate_is(uint64_t expected) {
  uint64_t bytes;
  return cpuprof_jemalloc_get_rate(&bytes) == 0 && bytes == expected;
}

static void print_availability(void) {
  cpuprof_profile *profile = NULL;
  const int profiling = cpuprof_jemalloc_check_profiling();
  printf("profiling %s\n", profiling == 0 ? "available" : cpuprof_last_error());
  const int stats = cpuprof_jemalloc_check_stats();
  printf("stats %s\n", stats == 0 ? "available" : cpuprof_last_error());
  CHECK(profiling == 0 || profiling == -ENOTSUP);
  CHECK(cpuprof_jemalloc_set_active(1) == profiling);
  CHECK(cpuprof_set_rate(CPUPROF_JEMALLOC, 1) == profiling);
  CHECK(cpuprof_jemalloc_dump("dump.heap") == profiling);
  CHECK(cpuprof_snapshot(CPUPROF_JEMALLOC, &profile) == profiling);
  CHECK(cpuprof_jemalloc_write_stats("stats.txt", NULL) == stats);
  cpuprof_profile_free(profile);
}

static void dump(void) {
  cpuprof_profile *profile;
  keep_blocks();
  CHECK(cpuprof_jemalloc_set_active(0) == 0);
  CHECK(cpuprof_jemalloc_dump("dump.heap") == 0);
  CHECK(cpuprof_snapshot(CPUPROF_JEMALLOC, &profile) == 0);
  CHECK(cpuprof_profile_save(profile, "heap.prof") == 0);
  cpuprof_profile_free(profile);
}

/* Starts inactive, with every allocation sampled and freed ones remembered. */
static void switch_rates(void) {
  const int64_t all = (int64_t)BLOCKS * BLOCK_BYTES;
  CHECK(rate_is(0));
  keep_blocks();
  CHECK(bytes_of("keep_blocks", 0) == -1);
  CHECK(cpuprof_jemalloc_set_active(1) == 0 && rate_is(1));
  keep_blocks();
  drop_blocks();
  CHECK(bytes_of("keep_blocks", CPUPROF_ONLY_IN_USE) == all);
  CHECK(bytes_of("drop_blocks", 0) == 0);
  CHECK(bytes_of("drop_blocks", CPUPROF_ONLY_IN_USE) == -1);
  CHECK(cpuprof_set_rate(CPUPROF_JEMALLOC, 0) == 0 && rate_is(0));
  keep_blocks();
  CHECK(cpuprof_set_rate(CPUPROF_JEMALLOC, 1) == 0 && rate_is(1));
  CHECK(bytes_of("keep_blocks", 0) == all);
  CHECK(cpuprof_set_rate(CPUPROF_JEMALLOC, 1000) == 0 && rate_is(1024));
  CHECK(cpuprof_set_rate(CPUPROF_JEMALLOC, 1100) == 0 && rate_is(1024));
  CHECK(cpuprof_set_rate(CPUPROF_JEMALLOC, UINT64_MAX) == 0 && rate_is(UINT64_C(1) << 62));
}

static void fail_to_write(void) {
  CHECK(cpuprof_jemalloc_dump("missing/dump.heap") == -ENOENT);
  CHECK(strstr(cpuprof_last_error(), "missing/dump.heap") != NULL);
  CHECK(cpuprof_jemalloc_write_stats(".", "") == -EISDIR);
  CHECK(cpuprof_jemalloc_dump(NULL) == -EINVAL);
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){512, 512}) == 0);
  CHECK(cpuprof_jemalloc_dump("old") == -EIO);
  CHECK(cpuprof_jemalloc_write_stats("old", "") == -EFBIG);
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
  CHECK(cpuprof_jemalloc_dump("old") == -EIO);
}

static void read_stats(void) {
  struct cpuprof_jemalloc_stats before = {.size = sizeof before};
  struct cpuprof_jemalloc_stats after = {.size = sizeof after};
  CHECK(cpuprof_jemalloc_read_stats(&before) == 0);
  keep_blocks();
  /* NOLINTNEXTLINE(*.portability.UnixAPI,*-realloc-usage): it frees the block, and is counted */
  kept = realloc(kept, 0);
  CHECK(cpuprof_jemalloc_read_stats(&after) == 0);
  CHECK((after.allocated - before.allocated + 500000) / 1000000 == 41);
  CHECK(after.allocated <= after.active && after.active < after.resident);
  CHECK(after.active < after.mapped && after.metadata > 0);
  CHECK(after.zero_reallocs == before.zero_reallocs + 1 && after.background_threads > 0);
  struct cpuprof_jemalloc_stats older = {offsetof(struct cpuprof_jemalloc_stats, active),
                                         .active = 7};
  CHECK(cpuprof_jemalloc_read_stats(&older) == 0 && older.allocated > 0 && older.active == 7);
  older.size = 0;
  CHECK(cpuprof_jemalloc_read_stats(&older) == -EINVAL);
  CHECK(cpuprof_jemalloc_write_stats("stats.json", "J") == 0);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } uses[] = {{"availability", print_availability},
              {"dump", dump},
              {"rates", switch_rates},
              {"failures", fail_to_write},
              {"stats", read_stats}};
  for (size_t i = 0; argc == 2 && i < sizeof uses / sizeof uses[0]; i++) {
    if (strcmp(argv[1], uses[i].name) == 0) {
      uses[i].run();
      return 0;
    }
  }
  return 2;
}
