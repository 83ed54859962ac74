// Calls a function on heap stacks full of stale addresses, by a switch that its CFI does not tell.
// A profiler's walk runs off the top of such a stack, into rubbish or an unreadable page.
// expect: exit=0 hot=hot_fibers:400 machine=x86_64
#include "host.h"

enum { STACK_SIZE = 8 << 10 };

void call_on_stack(void (*function)(void), void *top);

__asm__(".pushsection .text\n"
        ".type call_on_stack, @function\n"
        "call_on_stack:\n"
        "  .cfi_startproc\n"
        "  push %rbx\n"
        "  .cfi_adjust_cfa_offset 8\n"
        "  mov %rsp, %rbx\n"
        "  mov %rsi, %rsp\n"
        "  call *%rdi\n"
        "  mov %rbx, %rsp\n"
        "  pop %rbx\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection\n");

HOT void hot_fibers(void) { burn_ms(10); }

int main(void) {
  size_t page = sysconf(_SC_PAGESIZE), size = (STACK_SIZE + page - 1) / page * page;
  thread_cpu_us(); // Lazy binding needs a lot of stack.
  for (size_t i = 0; i < 40; i++) {
    char *stack = map_guarded_stack(size + page);
    CHECK_SYS(mprotect(stack + size, page, PROT_NONE) == 0);
    for (size_t word = 0; word < size / sizeof(uintptr_t); word++)
      ((uintptr_t *)stack)[word] = (uintptr_t)call_on_stack + word % 12;
    call_on_stack(hot_fibers, stack + size - i % 4 * 256);
    CHECK_SYS(munmap(stack - page, size + 2 * page) == 0);
  }
  say("fibers returned");
  return 0;
}
