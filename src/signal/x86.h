#ifndef CPUPROF_SIGNAL_X86_H
#define CPUPROF_SIGNAL_X86_H
/* Splits x86-64 code into instructions, and decodes their general registers and addresses. */

#include "signal/span.h"

/* Registers go by the processor's numbers here, not by DWARF's. */
enum { X86_RAX = 0, X86_RSP = 4, X86_RBP = 5, X86_REGISTERS = 16 };
enum { X86_SAVED_REGISTERS = 0xf028 }; /* a bit for each that a callee restores */
/* In place of a register: an address is relative to the next instruction, or is of another form. */
enum { X86_RIP = X86_REGISTERS, X86_OTHER };

/* Opcodes are 0 to 0xff, or X86_ESCAPED plus those after 0f. Vector ones are all X86_VECTOR. */
enum { X86_ESCAPED = 0x100, X86_VECTOR = 0x200 };

struct x86_instruction {
  uint16_t opcode;
  bool is_wide;   /* it works on 64 bits */
  bool is_memory; /* `base` is an address's, and otherwise it is itself the operand */
  uint8_t reg;    /* the other operand, or in its lowest 3 bits more of the opcode */
  uint8_t base;   /* also the register that is in the opcode, as for push */
  int32_t displacement;
  int32_t immediate; /* or a jump's distance */
};

/* Moves the span on by one instruction. False if there is none that can run. */
bool x86_decode(struct span *span, struct x86_instruction *instruction);

#endif
