#include "signal/x86.h"

enum { MOST_PREFIXES = 14, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1 };

/* What follows each opcode, in rows of 16:
 *
 *   .  nothing           b  1 byte        z  2 or 4 bytes, by the operand's size
 *   m  an operand        w  2 bytes       v  2, 4 or 8 bytes, likewise
 *   B  m and b           t  3 bytes       o  an address
 *   Z  m and z           d  4 bytes       g  m, and for `test` b or z
 *   p  it is a prefix    e  more opcode   -  it cannot run in a program */
static const char plain_forms[] = "mmmmbz--mmmmbz-e"
                                  "mmmmbz--mmmmbz--"
                                  "mmmmbzp-mmmmbzp-"
                                  "mmmmbzp-mmmmbzp-"
                                  "pppppppppppppppp"
                                  "................"
                                  "--emppppzZbB----"
                                  "bbbbbbbbbbbbbbbb"
                                  "BZ-Bmmmmmmmmmmmm"
                                  "..........-....."
                                  "oooo....bz......"
                                  "bbbbbbbbvvvvvvvv"
                                  "BBw.eeBZt.------"
                                  "mmmm---.mmmmmmmm"
                                  "bbbb----dd-b----"
                                  "p-pp-.gg..--..mm";
static const char escaped_forms[] = "mmmm-.-------m.B"
                                    "mmmmmmmmmmmmmmmm"
                                    "--------mmmmmmmm"
                                    "-.-.----e-e-----"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "BBBBmmm.mmmmmmmm"
                                    "dddddddddddddddd"
                                    "mmmmmmmmmmmmmmmm"
                                    "--.mBm-----mBmmm"
                                    "mmmmmmmmm-Bmmmmm"
                                    "mmBmBBBm........"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmm-";

/* It is inlined, and goes by single bytes, to spare a handler's stack. */
static inline __attribute__((always_inline)) int32_t read_number(struct span *span, unsigned size) {
  uint32_t number = 0;
  for (unsigned i = 0; i < size; i++) {
    const uint32_t byte = span_byte(span);
    number |= i < sizeof number ? byte << 8 * i : 0;
  }
  return size == 1 ? (int8_t)number : (int32_t)number;
}

static void read_operand(struct span *span, struct x86_instruction *instruction, unsigned rex,
                         bool is_plain) {
  const unsigned modrm = span_byte(span), mode = modrm >> 6;
  const bool has_sib = mode != 3 && (modrm & 7) == X86_RSP;
  const unsigned sib = has_sib ? span_byte(span) : 0, base = (has_sib ? sib : modrm) & 7;
  const bool lacks_base = mode == 0 && base == X86_RBP;
  const bool has_index = has_sib && ((sib >> 3 & 7) != X86_RSP || (rex & REX_X) != 0);
  instruction->is_memory = mode != 3;
  instruction->reg = (uint8_t)((modrm >> 3 & 7) | (rex & REX_R) << 1);
  instruction->base = (uint8_t)(base | (rex & REX_B) << 3);
  if (lacks_base || has_index || (mode != 3 && !is_plain))
    instruction->base = has_sib || !is_plain ? X86_OTHER : X86_RIP;
  instruction->displacement =
      read_number(span, mode == 2 || lacks_base ? 4 : (unsigned)(mode == 1));
}

/* After the first byte of a VEX, EVEX or XOP prefix. Returns the form. */
static char read_vector_opcode(struct span *span, unsigned first) {
  const unsigned second = span_byte(span);
  const unsigned map = first == 0xc5 ? 1 : second & (first == 0x62 ? 7 : 31);
  read_number(span, first == 0x62 ? 2 : (unsigned)(first != 0xc5));
  const unsigned opcode = span_byte(span);
  if (map == 1 && opcode == 0x77) /* vzeroupper */
    return '.';
  if (map == 3 || map == 8 ||
      (map == 1 && opcode >= 0x70 && opcode != 0xa4 && opcode != 0xac &&
       escaped_forms[opcode] == 'B'))
    return 'B';
  return map == 10 ? 'Z' : 'm';
}

static char read_opcode(struct span *span, unsigned first, uint16_t *opcode) {
  *opcode = (uint16_t)first;
  const uintptr_t at = span->at;
  const bool is_xop = first == 0x8f && (span_byte(span) & 31) >= 8;
  span->at = at;
  if (plain_forms[first] != 'e' && !is_xop)
    return plain_forms[first];
  *opcode = X86_VECTOR;
  if (first != 0x0f)
    return read_vector_opcode(span, first);
  const unsigned second = span_byte(span);
  if (escaped_forms[second] == 'e') {
    span_byte(span);
    return second == 0x3a ? 'B' : 'm';
  }
  *opcode = (uint16_t)(X86_ESCAPED | second);
  return escaped_forms[second];
}

static unsigned immediate_size(char form, const struct x86_instruction *instruction,
                               bool is_short) {
  const unsigned word = is_short && !instruction->is_wide ? 2 : 4;
  if (form == 'g' && (instruction->reg & 7) < 2)
    return instruction->opcode == 0xf6 ? 1 : word;
  if (form == 'z' || form == 'Z' || form == 'v')
    return form == 'v' && instruction->is_wide ? 8 : word;
  if (form == 'b' || form == 'B')
    return 1;
  return form == 'w' ? 2 : form == 't' ? 3 : form == 'd' ? 4 : form == 'o' ? 8 : 0;
}

bool x86_decode(struct span *span, struct x86_instruction *instruction) {
  unsigned byte = span_byte(span), rex = 0;
  bool is_short = false, is_plain = true; /* addresses have 64 bits, and no segment */
  for (int count = 0; plain_forms[byte] == 'p' && count < MOST_PREFIXES; count++) {
    rex = byte >> 4 == 4 ? byte : 0;
    is_short |= byte == 0x66;
    is_plain &= byte != 0x64 && byte != 0x65 && byte != 0x67;
    byte = span_byte(span);
  }
  const char form = read_opcode(span, byte, &instruction->opcode);
  instruction->is_wide = (rex & REX_W) != 0;
  instruction->is_memory = false;
  instruction->base = (uint8_t)((byte & 7) | (rex & REX_B) << 3);
  if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
    read_operand(span, instruction, rex, is_plain);
  instruction->immediate = read_number(span, immediate_size(form, instruction, is_short));
  return form != '-' && form != 'p' && !span->failed;
}
