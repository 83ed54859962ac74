// Threads with PTHREAD_STACK_MIN stacks work with only 2 KiB of them left.
// That may not hold even the kernel's signal frame, so a profiler needs a stack of its own for
// each thread. It must also keep its thread-local data small, for that comes out of the stack.
// expect: exit=0 hot=hot_small_stack:800
#include "host.h"

#include <alloca.h>

enum { HEADROOM = 2048 };

HOT void hot_small_stack(void) { burn_ms(400); }

static void *worker(void *unused) {
  pthread_attr_t attr;
  void *lowest;
  size_t size;
  CHECK(pthread_getattr_np(pthread_self(), &attr) == 0, "pthread_getattr_np failed");
  pthread_attr_getstack(&attr, &lowest, &size);
  pthread_attr_destroy(&attr);

  size_t room = (char *)__builtin_frame_address(0) - (char *)lowest;
  CHECK(room >= 8192, "only %zu bytes of the stack are usable", room);
  size_t used = room - HEADROOM;
  volatile char *filler = alloca(used);
  for (size_t i = 0; i < used; i++)
    filler[i] = 0x5a;
  hot_small_stack();
  for (size_t i = 0; i < used; i++)
    CHECK(filler[i] == 0x5a, "the stack was overwritten");
  return unused;
}

int main(void) {
  thread_cpu_us(); // Lazy binding needs a lot of stack, so get it done here.
  pthread_t first = start_thread(worker, NULL, PTHREAD_STACK_MIN);
  pthread_t second = start_thread(worker, NULL, PTHREAD_STACK_MIN);
  join_thread(first);
  join_thread(second);
  say("stacks intact");
  return 0;
}
