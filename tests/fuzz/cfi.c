/* Reads any bytes as .eh_frame_hdr and what follows it, and steps by the rows near the functions
 * that its table names.
 *
 * Sources: src/signal/cfi.c src/signal/cfi_step.c src/signal/span.c src/signal/stack.c
 * Sources: src/signal/safe_read.c */
#include "signal/cfi.h"

#include <stdlib.h>
#include <string.h>

enum { HEADER = 1 << 30, STACK = 0x700000, WORDS = 64, FIRST_ITEM = 12, MOST_FUNCTIONS = 16 };

static void step_from(struct cfi *cfi, uintptr_t address) {
  uintptr_t words[WORDS];
  struct stack_view view = {.own = {STACK, STACK + sizeof words, (uintptr_t)words - STACK}};
  struct all_registers registers = {0};
  if (!cfi_find_row(cfi, HEADER, address))
    return;
  for (unsigned i = 0; i < WORDS; i++)
    words[i] = STACK + 8 * (i * 7 % WORDS);
  for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
    all_registers_set(&registers, number, STACK + 8 * number);
  const uintptr_t sp = registers.values[MACHINE_SP];
  const struct rule rule = cfi_rule(cfi);
  if (cfi_step(cfi, &registers, &view) == STEP_RETURNED && rule.kind == RULE_SP &&
      registers.values[MACHINE_SP] != sp + (uintptr_t)rule.cfa_offset)
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static struct cfi cfi;
  cfi.span = (struct span){.bytes = bytes, .low = HEADER, .size = size};
  for (size_t i = 0; i < MOST_FUNCTIONS && FIRST_ITEM + 8 * i + 4 <= size; i++) {
    int32_t function;
    memcpy(&function, bytes + FIRST_ITEM + 8 * i, sizeof function);
    for (uintptr_t offset = 0; offset < 200; offset += 1 + offset)
      step_from(&cfi, HEADER + (uintptr_t)(intptr_t)function + offset);
  }
  return 0;
}
