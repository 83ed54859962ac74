#include "unwind/cfi_signing.h"

enum { NEGATE_RA_STATE = 0x2d, OPCODES = 0x30, PACKED_OFFSET = 2 };

/* The operands of each opcode: a digit is so many bytes, n a LEB128 number, and b a block that
 * begins with its length. DW_CFA_set_loc is absent, as its size depends on the CIE. */
static const char *const operands[OPCODES] = {
    [0x00] = "",   [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn",
    [0x06] = "n",  [0x07] = "n",  [0x08] = "n",  [0x09] = "nn", [0x0a] = "",
    [0x0b] = "",   [0x0c] = "nn", [0x0d] = "n",  [0x0e] = "n",  [0x0f] = "b",
    [0x10] = "nb", [0x11] = "nn", [0x12] = "nn", [0x13] = "n",  [0x14] = "nn",
    [0x15] = "nn", [0x16] = "nb", [0x2d] = "",   [0x2e] = "n",  [0x2f] = "nn"};

struct parser {
  const struct cfi_target *target;
  uintptr_t at, end; /* whatever cannot be read or understood moves `at` to `end` */
};

static void skip(struct parser *parser, uintptr_t size) {
  parser->at = size < parser->end - parser->at ? parser->at + size : parser->end;
}

static uint8_t take_byte(struct parser *parser) {
  uintptr_t word;
  if (parser->at == parser->end || !parser->target->read_code(parser->at & ~(uintptr_t)7, &word)) {
    parser->at = parser->end;
    return 0;
  }
  return (uint8_t)(word >> (8 * (parser->at++ % 8)));
}

static uintptr_t take_number(struct parser *parser) {
  uintptr_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = take_byte(parser);
    number |= (uintptr_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return number;
  }
  parser->at = parser->end;
  return 0;
}

static const char *operands_of(uint8_t opcode) {
  if (opcode >> 6 != 0)
    return opcode >> 6 == PACKED_OFFSET ? "n" : "";
  return opcode < OPCODES ? operands[opcode] : NULL;
}

/* Skips one instruction, and returns its opcode. */
static uint8_t take_instruction(struct parser *parser) {
  const uint8_t opcode = take_byte(parser);
  const char *operand = operands_of(opcode);
  if (operand == NULL)
    parser->at = parser->end;
  for (; operand != NULL && *operand != '\0'; operand++) {
    if (*operand == 'n')
      take_number(parser);
    else
      skip(parser, *operand == 'b' ? take_number(parser) : (uintptr_t)(*operand - '0'));
  }
  return opcode;
}

uintptr_t cfi_signing_hide(struct cfi_program *program, const struct cfi_target *target,
                           uintptr_t address, uintptr_t word) {
  if (address >= program->end || address + sizeof word <= program->start)
    return word;
  struct parser parser = {target, program->parsed <= address ? program->parsed : program->start,
                          program->end};
  while (parser.at < parser.end && parser.at < address + sizeof word) {
    const uintptr_t at = parser.at;
    if (at <= address)
      program->parsed = at;
    if (take_instruction(&parser) == NEGATE_RA_STATE && at >= address)
      word &= ~((uintptr_t)0xff << (8 * (at - address)));
  }
  return word;
}
