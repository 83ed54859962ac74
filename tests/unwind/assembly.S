/* Routines without CFI, in the manners of numeric and codec libraries. Each takes a count in rdi. */
#define ROUTINE(name) .globl name; .type name, @function; .balign 16; name:
#define END(name) .size name, . - name
#define SPIN 9: imul %rax, %rax; dec %rdi; jnz 9b

  .text
ROUTINE(frameless)
  SPIN
  ret
END(frameless)

/* It uses the frame pointer's register for data, and leaves the loop in the middle. */
ROUTINE(pushes)
  push %rbp; push %rbx; push %r12
  sub $40, %rsp
  lea 8(%rsp), %rbp
1: dec %rdi
  jz 2f
  imul %rbx, %rbx
  jmp 1b
2: add $40, %rsp
  pop %r12; pop %rbx; pop %rbp
  ret
END(pushes)

/* Its entry of CFI is there, but says that it leaves the stack alone. */
ROUTINE(realigns_by_register)
  .cfi_startproc
  sub $64, %rsp
  mov %rbx, (%rsp); mov %rbp, 8(%rsp)
  mov %rsp, %rbx
  sub $8192, %rsp
  and $-4096, %rsp
  xor %ebp, %ebp
  SPIN
  .rept 8; vpxor %xmm0, %xmm0, %xmm0; .endr
  mov %rbx, %rsp
  mov (%rsp), %rbx; mov 8(%rsp), %rbp
  add $64, %rsp
  ret
  .cfi_endproc
END(realigns_by_register)

/* It keeps the old sp in its frame, and calls a routine of its own on a stack that is not aligned. */
ROUTINE(realigns_by_memory)
  push %r13
  mov %rsp, %rax
  and $-64, %rsp
  sub $200, %rsp
  mov %rax, 192(%rsp)
  call inner
  mov 192(%rsp), %rsp
  pop %r13
  ret
END(realigns_by_memory)

inner:
  call 1f
  rep ret
1: SPIN
  ret

/* What follows the call that never returns is another function, with no padding between. */
ROUTINE(may_abort)
  push %rbx
  SPIN
  test %rdi, %rdi
  jnz 1f
  pop %rbx
  jmp frameless_once
1: call abort@PLT
frameless_once:
  ret
END(may_abort)

ROUTINE(probes_a_large_frame)
  lea -0x4000(%rsp), %r11
1: sub $0x1000, %rsp
  orq $0, (%rsp)
  cmp %r11, %rsp
  jne 1b
  SPIN
  add $0x4000, %rsp
  ret
END(probes_a_large_frame)

/* It can return only by way of a table of jumps. */
ROUTINE(jumps_by_table)
  sub $24, %rsp
  lea 2f(%rip), %rcx
  movslq (%rcx), %rax
  add %rcx, %rax
  jmp *%rax
1: SPIN
  add $24, %rsp
  ret
2: .long 1b - 2b
END(jumps_by_table)

  .section .note.GNU-stack, "", @progbits
