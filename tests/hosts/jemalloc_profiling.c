// Allocates and forks with jemalloc's own profiler and background threads switched on.
// A profiler must stay out of an allocator that unwinds stacks and starts threads under its locks.
// expect: exit=0 hot=hot_jemalloc_profiling:450
// build: -ljemalloc
// env: MALLOC_CONF=prof:true,lg_prof_sample:14,background_thread:true
#include "allocate.h"

#include <jemalloc/jemalloc.h>

HOT void *hot_jemalloc_profiling(void *unused) {
  allocate_for_ms(150);
  return unused;
}

int main(void) {
  const char *path = "/dev/null";
  pthread_t threads[3];
  for (int i = 0; i < COUNT(threads); i++)
    threads[i] = start_thread(hot_jemalloc_profiling, NULL, 0);
  for (int i = 0; i < 10; i++) {
    pid_t child = fork_mortal();
    if (child == 0)
      _exit(0);
    expect_child(child, 0);
  }
  for (int i = 0; i < COUNT(threads); i++)
    join_thread(threads[i]);
  CHECK(mallctl("prof.dump", NULL, NULL, &path, sizeof(char *)) == 0, "jemalloc is not profiling");
  say("heap dumped");
  return 0;
}
