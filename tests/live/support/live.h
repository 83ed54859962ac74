/* What the live tests share. It reaches the library only through its public header. */
#ifndef CPUPROF_TESTS_LIVE_LIVE_H
#define CPUPROF_TESTS_LIVE_LIVE_H

#include "live/support/burn.h"

#include <cpuprof.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "support/unit.h"

enum { LIVE_FREQ = 1000 };

/* ---- Running a test (live.c) ---- */

/* Runs the test in an empty working folder, under a time limit, and stops any profile it left. */
#define live_test(test) cmocka_unit_test_setup_teardown(test, live_setup, live_teardown)
int live_setup(void **state);
int live_teardown(void **state);

#define assert_ok(call) assert_status(call, 0)
#define assert_status(call, expected) live_check_status(call, expected, #call, __FILE__, __LINE__)
void live_check_status(int status, int expected, const char *call, const char *file, int line);

#define assert_contains(text, part) live_check_contains(text, part, __FILE__, __LINE__)
void live_check_contains(const char *text, const char *part, const char *file, int line);

/* Stops the running profile. The result lasts until the next call or the end of the test. */
const cpuprof_profile *live_stop(void);

/* ---- Files (files.c). Each result lasts until the next call of the same function. ---- */

/* The absolute path of a file in the build tree. */
const char *build_path(const char *relative);

/* What a shell command prints, with a terminator. The command must succeed. */
const char *command_output(const char *command);

/* ---- Threads (worker.c) ---- */

struct worker {
  const char *name;
  int64_t (*burner)(int ms);
  int ms;
  int64_t spent_ns; /* set once it has burnt */
  pthread_t thread;
  sem_t ready, released;
};

/* Starts the thread, and returns when it has taken its name and waits to be released. */
void worker_start(struct worker *worker);
void worker_release(struct worker *worker);
void worker_join(struct worker *worker);

/* ---- Summing a profile (sums.c) ---- */

/* Picks the stacks that meet every field that is set. */
struct filter {
  const char *function; /* anywhere in the stack */
  const char *under;    /* nearer to the root than `function` */
  const char *leaf;
  const char *root;
  const char *thread;
  bool (*accepts)(const struct cpuprof_stack *stack);
};

struct sum {
  int64_t weight_ns, samples;
  size_t stacks, min_depth, max_depth;
};

/* For example, sum_of(profile, .function = "burn", .thread = "worker").weight_ns. */
#define sum_of(profile, ...) sum_filtered(profile, &(struct filter){__VA_ARGS__})
#define sum_all(profile) sum_of(profile, .function = NULL)
struct sum sum_filtered(const cpuprof_profile *profile, const struct filter *filter);

/* The stacks picked weigh what a CPU clock counted, within the error of sampling on the kernel's
 * tick. A failure prints the profile. */
#define assert_weight(profile, expected_ns, ...)                                                   \
  sum_check_weight(profile, &(struct filter){__VA_ARGS__}, expected_ns, __FILE__, __LINE__)
void sum_check_weight(const cpuprof_profile *profile, const struct filter *filter,
                      int64_t expected_ns, const char *file, int line);

/* The profile has samples, and none is truncated or lost. */
#define assert_whole(profile) sum_check_whole(profile, __FILE__, __LINE__)
void sum_check_whole(const cpuprof_profile *profile, const char *file, int line);

#endif
