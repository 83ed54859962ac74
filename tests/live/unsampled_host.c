/* Runs a thread named "odd" in a state that makes it hard to sample.
 *
 *   unsampled_host LIBRARY STATE
 *
 * It profiles itself into out.prof. With dlopen alone, no wrapper sees what the thread does. */
#include "live/support/burn.h"

#include <cpuprof.h>

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOOK_UP(library, function) ((__typeof__(function) *)dlsym(library, #function))

static BURNER(burn_odd);

static volatile uintptr_t frame_at;

static void note_frame(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  frame_at = (uintptr_t)context;
}

/* The stack has room for the kernel's frame and 256 bytes, above a page that cannot be touched. */
static void take_cramped_stack(void) {
  enum { ROOMY = 1 << 16, SPARE = 256 };
  char *low = (char *)mmap(NULL, 2 * (size_t)ROOMY, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  stack_t stack = {.ss_sp = low + ROOMY, .ss_size = ROOMY};
  mprotect(stack.ss_sp, ROOMY, PROT_READ | PROT_WRITE);
  sigaltstack(&stack, NULL);
  sigaction(SIGUSR1,
            &(struct sigaction){.sa_sigaction = note_frame, .sa_flags = SA_SIGINFO | SA_ONSTACK},
            NULL);
  raise(SIGUSR1);
  stack.ss_size = (uintptr_t)stack.ss_sp + ROOMY - frame_at + SPARE;
  while (sigaltstack(&stack, NULL) != 0)
    stack.ss_size += 64;
}

static void *odd_main(void *state) {
  const uint64_t all = UINT64_MAX;
  pthread_setname_np(pthread_self(), "odd");
  if (strcmp(state, "cramped") == 0)
    take_cramped_stack();
  else if (strcmp(state, "blocking") == 0)
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
  burn_odd(500);
  return NULL;
}

int main(int argc, char **argv) {
  void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
  pthread_t thread;
  if (library == NULL)
    return EXIT_FAILURE;
  if (LOOK_UP(library, cpuprof_start)(1000, 0) == 0 &&
      pthread_create(&thread, NULL, odd_main, argv[2]) == 0 && pthread_join(thread, NULL) == 0 &&
      LOOK_UP(library, cpuprof_stop_to_file)("out.prof") == 0)
    return EXIT_SUCCESS;
  fprintf(stderr, "%s\n", LOOK_UP(library, cpuprof_last_error)());
  return EXIT_FAILURE;
}
