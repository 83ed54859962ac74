/* What libcpuprof-block.so adds to a free lock, beside wrappers that only pass the calls on. */
#include "locks_passed.h"
#include "race.h"

#include <cpuprof.h>

#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

#define PAIRS(name, lock, unlock, object)                                                          \
  static void name(size_t repeats) {                                                               \
    for (size_t i = 0; i < repeats; i++)                                                           \
      if (lock(&(object)) != 0 || unlock(&(object)) != 0)                                          \
        abort();                                                                                   \
  }

PAIRS(mutex_ours, pthread_mutex_lock, pthread_mutex_unlock, mutex)
PAIRS(mutex_passed, passed_mutex_lock, passed_mutex_unlock, mutex)
PAIRS(rwlock_ours, pthread_rwlock_rdlock, pthread_rwlock_unlock, rwlock)
PAIRS(rwlock_passed, passed_rwlock_rdlock, passed_rwlock_unlock, rwlock)
PAIRS(unlock_ours, passed_mutex_lock, pthread_mutex_unlock, mutex)

static bool compare(uint64_t holders_rate) {
  if (cpuprof_set_rate(CPUPROF_BLOCK, 10000) != 0 ||
      cpuprof_set_rate(CPUPROF_HOLDERS, holders_rate) != 0) {
    fprintf(stderr, "cannot begin: %s\n", cpuprof_last_error());
    return false;
  }
  struct contender contenders[] = {{.name = "mutex, profiled", .run = mutex_ours},
                                   {.name = "mutex, passed on", .run = mutex_passed},
                                   {.name = "read lock, profiled", .run = rwlock_ours},
                                   {.name = "read lock, passed on", .run = rwlock_passed},
                                   {.name = "mutex, unlock profiled", .run = unlock_ours}};
  const size_t count = holders_rate != 0 ? 4 : 5; /* holders need to see both calls */
  race_run(contenders, count);
  printf("Locking and unlocking a free lock, with holders %s:\n", holders_rate != 0 ? "on" : "off");
  for (size_t i = 0; i < count; i++)
    race_print_cost(&contenders[i]);
  const bool mutex_met = race_print_ratio(&contenders[0], &contenders[1], 1 / 1.5);
  const bool rwlock_met = race_print_ratio(&contenders[2], &contenders[3], 1 / 1.5);
  return (count == 4 || race_print_ratio(&contenders[4], &contenders[1], 1 / 1.15)) && mutex_met &&
         rwlock_met;
}

int main(void) {
  const bool is_met_without = compare(0);
  return !compare(10000) || !is_met_without;
}
