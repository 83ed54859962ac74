#include "entry/http/heir.h"

#include "base/clock.h"
#include "base/lock.h"
#include "process/own_thread.h"

#include <stdatomic.h>
#include <unistd.h>

#define LIMIT_NS (10 * NS_PER_S)
/* A daemon's parent mostly ends at once, so each pause is longer than the last. */
#define FIRST_PAUSE_NS (20 * NS_PER_MS)

static struct heir {
  pid_t parent;
  bool (*take_over)(void);
  _Atomic bool has_thread;
  _Atomic uint32_t is_stopping;
} heir;

static void wait_for_parent(void) {
  const int64_t until_ns = clock_read_ns(CLOCK_MONOTONIC) + LIMIT_NS;
  for (int64_t pause_ns = FIRST_PAUSE_NS; clock_read_ns(CLOCK_MONOTONIC) < until_ns;
       pause_ns += pause_ns / 2) {
    futex_wait(&heir.is_stopping, 0, pause_ns);
    if (atomic_load(&heir.is_stopping) != 0 || (getppid() != heir.parent && heir.take_over()))
      return;
  }
}

static struct own_thread thread = {.name = "cpuprof-heir", .run = wait_for_parent};

void heir_start(pid_t parent, bool (*take_over)(void)) {
  if (heir.parent != 0)
    return;
  heir.parent = parent;
  heir.take_over = take_over;
  atomic_store(&heir.has_thread, own_thread_start(&thread) == 0);
}

void heir_stop(void) {
  if (!atomic_exchange(&heir.has_thread, false))
    return;
  atomic_store(&heir.is_stopping, 1);
  futex_wake_all(&heir.is_stopping);
  own_thread_join(&thread);
}

void heir_reset(void) { heir = (struct heir){.parent = 0}; }
