// Tracks writes with mprotect and a SIGSEGV handler, which runs first on the normal stack and
// then on the program's own small alternate stack. A profiler must leave both settings alone,
// and its handler must fit on that stack even when it interrupts the program's handler there.
// expect: exit=0 hot=hot_own_segv:800
#include "old_libc.h"

static volatile char *page;
static size_t page_size;
static stack_t alternate;
static volatile long faults, faults_on_alternate;

static void on_fault(int sig, siginfo_t *info, void *context) {
  (void)sig, (void)context;
  CHECK(info->si_addr == page, "a fault at %p that the program did not cause", info->si_addr);
  uintptr_t offset = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)alternate.ss_sp;
  faults++;
  faults_on_alternate += offset < alternate.ss_size;
  mprotect((void *)page, page_size, PROT_READ | PROT_WRITE);
}

HOT void hot_own_segv(int on_stack) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | on_stack};
  long writes = 0;
  CHECK_SYS(sigaction(SIGSEGV, &action, NULL) == 0);
  faults = faults_on_alternate = 0;
  FOR_CPU_MS(400) {
    for (int i = 0; i < 200; i++, writes++) {
      CHECK_SYS(mprotect((void *)page, page_size, PROT_READ) == 0);
      *page = 1;
      spin(2000);
    }
  }
  CHECK(faults == writes, "%ld faults for %ld writes", faults, writes);
  CHECK(faults_on_alternate == (on_stack ? writes : 0), "the handler ran on the wrong stack");
}

int main(void) {
  stack_t current;
  page_size = sysconf(_SC_PAGESIZE);
  page = map_guarded_stack(page_size);

  // The traditional 8 KiB, or more where that would not hold two signal frames.
  size_t two_frames = 2 * signal_frame_size() + 1024;
  alternate.ss_size = two_frames > 8192 ? two_frames : 8192;
  alternate.ss_sp = map_guarded_stack(alternate.ss_size);
  CHECK_SYS(sigaltstack(&alternate, NULL) == 0);

  hot_own_segv(0);
  say("faults handled on the normal stack");
  hot_own_segv(SA_ONSTACK);
  say("faults handled on the alternate stack");
  CHECK_SYS(sigaltstack(NULL, &current) == 0);
  CHECK(current.ss_sp == alternate.ss_sp && current.ss_size == alternate.ss_size,
        "the alternate stack was replaced");
  return 0;
}
