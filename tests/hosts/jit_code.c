// Writes a loop into anonymous memory, runs it and unmaps it, again and again (x86-64 only).
// The code keeps a frame pointer but has no unwind tables and no symbol. A profiler must keep
// those samples and should follow the frame pointer back to the caller.
// expect: exit=0 hot=hot_jit_code:800 machine=x86_64
#include "host.h"

#ifndef __x86_64__
#error "this program contains x86-64 machine code"
#endif

// long count_up(long n), which returns n the slow way.
static const unsigned char code[] = {
    0x55,             // push %rbp
    0x48, 0x89, 0xe5, // mov %rsp, %rbp
    0x31, 0xc0,       // xor %eax, %eax
    0x48, 0xff, 0xc0, // 1: inc %rax
    0x48, 0x39, 0xf8, // cmp %rdi, %rax
    0x75, 0xf8,       // jne 1b
    0x5d,             // pop %rbp
    0xc3,             // ret
};

HOT void hot_jit_code(void) {
  enum { SIZE = 4096, STEPS = 5000000 };
  size_t offset = 0;
  FOR_CPU_MS(800) {
    char *area = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK_SYS(area != MAP_FAILED);
    offset = (offset + sizeof code) % SIZE;
    memcpy(area + offset, code, sizeof code);
    CHECK_SYS(mprotect(area, SIZE, PROT_READ | PROT_EXEC) == 0);
    long (*count_up)(long) = (long (*)(long))(area + offset);
    // Two call sites, because pprof may discard a second frame that every sample shares.
    CHECK(count_up(STEPS) == STEPS, "the generated code gave a wrong answer");
    CHECK(count_up(STEPS / 2) == STEPS / 2, "the generated code gave a wrong answer");
    CHECK_SYS(munmap(area, SIZE) == 0);
  }
}

int main(void) {
  hot_jit_code();
  say("generated code ran");
  return 0;
}
