#include "api/control.h"

#include "process/sampler.h"
#include "unwind/unwinder.h"

#include <pthread.h>
#include <string.h>

_Static_assert(CPUPROF_MAX_FREQ == SESSION_MAX_FREQ &&
                   CPUPROF_DEFAULT_FREQ == SESSION_DEFAULT_FREQ &&
                   CPUPROF_MAX_DEPTH == WALK_MAX_DEPTH,
               "the header states the engine's limits");

struct control control;

/* What the parent had is not freed, as another thread may have been changing it. */
static void forget_in_child(void) { memset(&control, 0, sizeof control); }

static void register_for_fork(void) { pthread_atfork(NULL, NULL, forget_in_child); }

void control_init(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_for_fork);
}

void control_lock(struct lock *lock) {
  control_init();
  lock_acquire(lock);
}

int control_lock_to_start(struct lock *lock, const struct session_options *options,
                          struct error *error) {
  sampler_init();
  int result = session_check_options(options, error);
  if (result == 0)
    result = unwinder_load(error);
  if (result >= 0)
    control_lock(lock);
  return result;
}
