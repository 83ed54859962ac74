// A C program whose plugin relies on cleanup handlers that only libgcc's unwinder runs.
// A profiler must not bring another definition of the _Unwind functions into the process.
// expect: exit=0 hot=hot_plugin_cleanup:300
// build: -fexceptions
#include "host.h"

#ifdef PLUGIN

static void count(void *counter) { ++*(int *)counter; }

static void count_at_scope_end(void *const *counter) { count(*counter); }

HOT void hot_plugin_cleanup(void) { burn_ms(100); }

void *plugin_thread(void *counter) {
  __attribute__((cleanup(count_at_scope_end), unused)) void *guard = counter;
  pthread_cleanup_push(count, counter);
  hot_plugin_cleanup();
  pthread_exit(NULL);
  pthread_cleanup_pop(0);
}

#else

#include "plugin.h"

int main(void) {
  int cleanups = 0;
  void *(*body)(void *) = (void *(*)(void *))find_symbol(open_plugin(".so"), "plugin_thread");
  for (int i = 0; i < 3; i++)
    join_thread(start_thread(body, &cleanups, 0));
  CHECK(cleanups == 6, "%d of 6 cleanup handlers ran", cleanups);
  say("cleaned up");
  return 0;
}

#endif
