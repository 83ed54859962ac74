/* Profiles a part of a program. The extension of the file picks its format.
 *
 *   cc -g profile.c $(pkg-config --cflags --libs cpuprof) && ./a.out top.txt */
#include <cpuprof.h>

#include <stdio.h>
#include <time.h>

static void spin(void) {
  const clock_t end = clock() + CLOCKS_PER_SEC / 5;
  while (clock() < end)
    for (volatile int i = 0; i < 100000; i++) {
    }
}

int main(int argc, char **argv) {
  int status = cpuprof_start(0, 0);
  if (status == 0) {
    spin();
    status = cpuprof_stop_to_file(argc > 1 ? argv[1] : "cpu.prof");
  }
  if (status != 0)
    (void)fprintf(stderr, "%s\n", cpuprof_last_error());
  return status != 0;
}
