#include "signal/other_stack.h"

// clang-format off
__asm__(".pushsection .text.other_stack_call, \"ax\", %progbits\n"
        ".balign 4\n"
        ".globl other_stack_call\n"
        ".hidden other_stack_call\n"
        ".type other_stack_call, %function\n"
        "other_stack_call:\n"
        ".cfi_startproc\n"
#if defined(__x86_64__)
        "push %rbp;       .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp;  .cfi_def_cfa_register %rbp\n"
        "mov %r8, %rsp\n"
        "call *%rcx\n"
        "leave;           .cfi_def_cfa %rsp, 8; .cfi_restore %rbp\n"
#else
        "stp x29, x30, [sp, -16]!;  .cfi_def_cfa_offset 16; .cfi_offset 29, -16; .cfi_offset 30, -8\n"
        "mov x29, sp;               .cfi_def_cfa_register 29\n"
        "mov sp, x4\n"
        "blr x3\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16;    .cfi_def_cfa 31, 0; .cfi_restore 29; .cfi_restore 30\n"
#endif
        "ret\n"
        ".cfi_endproc\n"
        ".size other_stack_call, . - other_stack_call\n"
        ".popsection");
// clang-format on
