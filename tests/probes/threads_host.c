/* Starts two threads that wait and one that spins. Given a library, it then opens that, prints a
 * dump, and prints what the library says to a profile of thread creation. */
#include <cpuprof.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static _Atomic int arrived;

static void *wait_for_ever(void *argument) {
  for (arrived++; arrived > 0;)
    pause();
  return argument;
}

static void *spin_for_ever(void *argument) {
  for (arrived++; arrived > 0;)
    continue;
  return argument;
}

#define FIND(library, name) ((__typeof__(&(name)))dlsym(library, #name))

int main(int argc, char **argv) {
  pthread_t thread;
  for (int i = 0; i < 3; i++)
    if (pthread_create(&thread, NULL, i < 2 ? wait_for_ever : spin_for_ever, NULL) != 0)
      return 1;
  while (arrived < 3)
    usleep(1000);
  if (argc < 2)
    return 0;
  void *library = dlopen(argv[1], RTLD_NOW);
  if (library == NULL || FIND(library, cpuprof_dump_to_file)(0, 0, "/dev/stdout") < 0)
    return 1;
  if (FIND(library, cpuprof_set_rate)(CPUPROF_THREADCREATE, 1) < 0)
    puts(FIND(library, cpuprof_last_error)());
  return 0;
}
