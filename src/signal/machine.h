/* What differs between processors: the registers in a signal's context. */
#ifndef CPUPROF_SIGNAL_MACHINE_H
#define CPUPROF_SIGNAL_MACHINE_H

#include "base/syscall.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The smallest page of either processor, and so the unit in which memory is probed. */
#define MACHINE_PAGE ((uintptr_t)4096)

/* What a walk needs. `lr` is 0 except in an interrupted frame on aarch64. */
struct registers {
  uintptr_t pc, sp, fp, lr;
};

#if defined(__x86_64__)

enum { MACHINE_HAS_LR = 0, MACHINE_RED_ZONE = 128 };

/* Registers go by their DWARF numbers. */
enum { MACHINE_FP = 6, MACHINE_SP = 7, MACHINE_PC = 16, MACHINE_LR = 16, MACHINE_REGISTERS = 17 };

/* Where the ucontext lies above sp when the signal trampoline runs. */
enum { MACHINE_SIGNAL_CONTEXT = 0 };

/* The offset of a register in a ucontext_t. */
static inline uintptr_t machine_register_offset(unsigned number) {
  static const uint8_t places[MACHINE_REGISTERS] = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  return __builtin_offsetof(ucontext_t, uc_mcontext.gregs) + sizeof(uintptr_t) * places[number];
}

static inline uintptr_t machine_strip_signature(uintptr_t return_address) { return return_address; }

/* It faults in a thread that has none. */
static inline uintptr_t machine_thread_pointer(void) {
  uintptr_t pointer;
  __asm__("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

#elif defined(__aarch64__)

enum { MACHINE_HAS_LR = 1, MACHINE_RED_ZONE = 0 };
enum { MACHINE_FP = 29, MACHINE_LR = 30, MACHINE_SP = 31, MACHINE_PC = 32, MACHINE_REGISTERS = 33 };
enum { MACHINE_SIGNAL_CONTEXT = 128 };

/* x0 to x30, sp and pc follow each other. */
static inline uintptr_t machine_register_offset(unsigned number) {
  return __builtin_offsetof(ucontext_t, uc_mcontext.regs) + sizeof(uintptr_t) * number;
}

/* A signature lies above the 48 bits of a user address. */
static inline uintptr_t machine_strip_signature(uintptr_t return_address) {
  return return_address & (((uintptr_t)1 << 48) - 1);
}

static inline uintptr_t machine_thread_pointer(void) {
  return (uintptr_t)__builtin_thread_pointer();
}

#endif

static inline uintptr_t machine_register(const ucontext_t *context, unsigned number) {
  return *(const uintptr_t *)((uintptr_t)context + machine_register_offset(number));
}

static inline struct registers machine_registers(const ucontext_t *context) {
  return (struct registers){.pc = machine_register(context, MACHINE_PC),
                            .sp = machine_register(context, MACHINE_SP),
                            .fp = machine_register(context, MACHINE_FP),
                            .lr = MACHINE_HAS_LR ? machine_register(context, MACHINE_LR) : 0};
}

/* What a row of CFI may need beyond those. `known` has a bit for each value that is. */
struct all_registers {
  uint64_t known;
  uintptr_t values[MACHINE_REGISTERS];
};

static inline void all_registers_set(struct all_registers *all, unsigned number, uintptr_t value) {
  all->known |= UINT64_C(1) << number;
  all->values[number] = value;
}

static inline void all_registers_copy(struct all_registers *to, const struct all_registers *from) {
  to->known = from->known;
  for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
    to->values[number] = from->values[number];
}

#endif
