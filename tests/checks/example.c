/* A user's first program: strict C11, and only the installed header. */
#include <cpuprof.h>

#include <stdio.h>
#include <time.h>

static void spin(void) {
  clock_t end = clock() + CLOCKS_PER_SEC / 5;
  while (clock() < end)
    for (volatile int i = 0; i < 100000; i++) {
    }
}

int main(int argc, char **argv) {
  int status = cpuprof_start(0, 0);
  if (status == 0) {
    spin();
    status = cpuprof_stop_to_file(argc > 1 ? argv[1] : "example.prof");
  }
  if (status != 0)
    fprintf(stderr, "%s\n", cpuprof_last_error());
  return status != 0;
}
