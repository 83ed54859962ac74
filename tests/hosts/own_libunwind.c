// Walks its own stacks with libunwind in three threads.
// A profiler must not share that library's locks, caches or descriptors with the program.
// expect: exit=0 hot=hot_own_libunwind:450
// build: -lunwind
#include "host.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

static NOINLINE int count_frames(void) {
  unw_context_t context;
  unw_cursor_t cursor;
  int frames = 0;
  unw_getcontext(&context);
  CHECK(unw_init_local(&cursor, &context) == 0, "unw_init_local failed");
  while (unw_step(&cursor) > 0)
    frames++;
  return frames;
}

HOT void *hot_own_libunwind(void *unused) {
  void *addresses[32];
  const int frames = count_frames();
  FOR_CPU_MS(150) {
    CHECK(frames >= 3 && count_frames() == frames, "the depth changed");
    CHECK(unw_backtrace(addresses, COUNT(addresses)) >= 3, "the backtrace is too short");
    unw_flush_cache(unw_local_addr_space, 0, 0);
  }
  return unused;
}

int main(void) {
  run_threads(3, hot_own_libunwind);
  say("all walks agree");
  return 0;
}
