// Runs assembly that has no CFI and keeps ordinary data in rbp (x86-64 only). Some of the data
// looks like a frame pointer. A profiler must check every address before reading it, keep errno
// when a check fails, and name the function from the symbol table.
// expect: exit=0 hot=hot_asm_no_cfi:800 machine=x86_64
#include "host.h"

#ifndef __x86_64__
#error "this program contains x86-64 assembly"
#endif

// Returns value * count by repeated addition, with the value in rbp and on top of the stack.
uintptr_t hot_asm_no_cfi(uintptr_t value, long count);

__asm__(".pushsection .text\n"
        ".globl hot_asm_no_cfi\n"
        ".type hot_asm_no_cfi, @function\n"
        "hot_asm_no_cfi:\n"
        "  push %rbp\n"
        "  push %rdi\n"
        "  mov %rdi, %rbp\n"
        "  xor %eax, %eax\n"
        "1:add %rbp, %rax\n"
        "  dec %rsi\n"
        "  jnz 1b\n"
        "  pop %rdi\n"
        "  pop %rbp\n"
        "  ret\n"
        ".size hot_asm_no_cfi, . - hot_asm_no_cfi\n"
        ".popsection\n");

int main(void) {
  enum { STEPS = 2000000 };
  size_t page = sysconf(_SC_PAGESIZE);
  char *area = map_guarded_stack(2 * page);
  CHECK_SYS(mprotect(area + page, page, PROT_NONE) == 0);
  uintptr_t closed = (uintptr_t)area + page;

  volatile uintptr_t cycle[2] = {(uintptr_t)cycle, (uintptr_t)hot_asm_no_cfi + 8};
  volatile uintptr_t dead_end[2] = {closed, closed};
  const uintptr_t values[] = {
      0,                   // end of chain
      8,                   // unmapped
      0x8000000000000000u, // not canonical
      closed,              // mapped but unreadable
      closed - 8,          // first word readable, second not
      closed - 4,          // a word across the boundary
      (uintptr_t)cycle,    // a frame that is its own caller
      (uintptr_t)dead_end, // a frame that leads to unreadable memory
  };

  volatile int *error = &errno;
  *error = 7000;
  FOR_CPU_MS(800) {
    for (int i = 0; i < COUNT(values); i++) {
      CHECK(hot_asm_no_cfi(values[i], STEPS) == values[i] * STEPS, "a register changed");
      CHECK(*error == 7000, "errno changed to %d", *error);
    }
  }
  say("sums correct");
  return 0;
}
