// A process with a large heap forks 100 brief children, one at a time, while two threads burn.
// A profiler must let a slow fork finish, hand no held lock to a child, and keep a child's
// exit from spoiling the parent's profile.
// expect: exit=0 hot=hot_fork_storm:800
#include "host.h"

enum { HEAP_SIZE = 64 << 20, CHILDREN = 100 };

HOT void *hot_fork_storm(void *unused) {
  burn_ms(400);
  return unused;
}

int main(void) {
  char *heap = mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK_SYS(heap != MAP_FAILED);
  madvise(heap, HEAP_SIZE, MADV_NOHUGEPAGE);
  memset(heap, 1, HEAP_SIZE);

  pthread_t first = start_thread(hot_fork_storm, NULL, 0);
  pthread_t second = start_thread(hot_fork_storm, NULL, 0);
  for (int i = 0; i < CHILDREN; i++) {
    pid_t child = fork_mortal();
    if (child == 0) {
      if (i % 4 == 0)
        exit(40 + heap[i]);
      _exit(40 + heap[i]);
    }
    expect_child(child, 41);
  }
  join_thread(first);
  join_thread(second);
  say("all children reaped");
  return 0;
}
