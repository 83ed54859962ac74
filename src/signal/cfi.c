/* Finds a function's entry, and runs its instructions up to an address. The format is that of
 * DWARF's .debug_frame, or for .eh_frame the same with the changes in the Linux Standard Base. */
#include "signal/cfi.h"

/* How an address is encoded: its form, plus what it is relative to. */
enum {
  FORM_MASK = 0x0f,
  FORM_WORD = 0x00,
  FORM_ULEB128 = 0x01,
  FORM_UNSIGNED_2 = 0x02,
  FORM_UNSIGNED_8 = 0x04,
  FORM_IS_SIGNED = 0x08,
  FORM_SIGNED_4 = 0x0b,
  FROM_ITSELF = 0x10,
  FROM_HEADER = 0x30,
};

enum opcode {
  OP_NOP,
  OP_SET_LOC,
  OP_ADVANCE_LOC1,
  OP_ADVANCE_LOC2,
  OP_ADVANCE_LOC4,
  OP_OFFSET_EXTENDED,
  OP_RESTORE_EXTENDED,
  OP_UNDEFINED,
  OP_SAME_VALUE,
  OP_REGISTER,
  OP_REMEMBER_STATE,
  OP_RESTORE_STATE,
  OP_DEF_CFA,
  OP_DEF_CFA_REGISTER,
  OP_DEF_CFA_OFFSET,
  OP_DEF_CFA_EXPRESSION,
  OP_EXPRESSION,
  OP_OFFSET_EXTENDED_SF,
  OP_DEF_CFA_SF,
  OP_DEF_CFA_OFFSET_SF,
  OP_VAL_OFFSET,
  OP_VAL_OFFSET_SF,
  OP_VAL_EXPRESSION,
  OP_NEGATE_RA_STATE_WITH_PC = 0x2c,
  OP_NEGATE_RA_STATE,
  OP_ARGS_SIZE,
  OP_NEGATIVE_OFFSET_EXTENDED,
  /* These three have an operand in their low six bits. */
  OP_ADVANCE_LOC = 0x40,
  OP_OFFSET = 0x80,
  OP_RESTORE = 0xc0,
};

static uint64_t read_form(struct span *span, uint8_t encoding) {
  const unsigned form = encoding & FORM_MASK & ~(unsigned)FORM_IS_SIGNED;
  const bool is_signed = (encoding & FORM_IS_SIGNED) != 0;
  if (form == FORM_ULEB128)
    return is_signed ? (uint64_t)span_sleb128(span) : span_uleb128(span);
  span->failed |= form > FORM_UNSIGNED_8;
  const unsigned size = form >= FORM_UNSIGNED_2 && form < FORM_UNSIGNED_8 ? 1U << (form - 1) : 8;
  return is_signed ? (uint64_t)span_signed(span, size) : span_unsigned(span, size);
}

static uintptr_t read_address(struct span *span, uint8_t encoding) {
  const unsigned base = encoding & ~(unsigned)FORM_MASK;
  const uintptr_t origin = base == FROM_ITSELF ? span->at : 0;
  span->failed |= base != 0 && base != FROM_ITSELF;
  return origin + read_form(span, encoding);
}

/* The header's table has a pair of offsets for each function: to its code, and to its entry. */
static uintptr_t table_item(struct cfi *cfi, uintptr_t address) {
  span_seek(&cfi->span, address);
  return cfi->header + (uintptr_t)span_signed(&cfi->span, 4);
}

/* The entry of the last function that starts at or before the address, or else of the first. */
static uintptr_t search_table(struct cfi *cfi, uintptr_t address) {
  struct span *span = &cfi->span;
  span_seek(span, cfi->header);
  const uint64_t start = span_unsigned(span, 4); /* the version, and three encodings */
  read_form(span, (uint8_t)(start >> 8));
  uint64_t count = read_form(span, (uint8_t)(start >> 16));
  span->failed |= (uint8_t)start != 1 || start >> 24 != (FROM_HEADER | FORM_SIGNED_4) || count == 0;
  uintptr_t first = span->at;
  for (; count > 1 && !span->failed; count -= count / 2)
    if (table_item(cfi, first + count / 2 * 8) <= address)
      first += count / 2 * 8;
  return table_item(cfi, first + 4);
}

/* Limits the span to the entry, and returns the address of its common entry: its own, if it is one.
 */
static uintptr_t open_entry(struct cfi *cfi, uintptr_t entry) {
  struct span *span = &cfi->span;
  span_seek(span, entry);
  const uint64_t size = span_unsigned(span, 4);
  span->failed |= size > CFI_MAX_ENTRY_BYTES;
  span_limit(span, size);
  const uint64_t link = span_unsigned(span, 4);
  if (cfi->is_debug_frame)
    return link == UINT32_MAX ? entry : cfi->header + link;
  return link == 0 ? entry : entry + 4 - link;
}

/* `letters` has the augmentation string after its 'z', first letter lowest. */
static void read_augmentation(struct span *span, uint64_t letters, struct cfi_common *common) {
  const uint64_t size = span_uleb128(span);
  const uintptr_t start = span->at;
  for (; letters != 0; letters >>= 8) {
    const char letter = (char)letters;
    if (letter == 'R')
      common->address_encoding = span_byte(span);
    else if (letter == 'P')
      read_form(span, span_byte(span));
    else if (letter == 'L')
      span_byte(span);
    else if (letter == 'S')
      common->is_signal_frame = true;
    else if (letter != 'B' && letter != 'G')
      break; /* what an unknown letter takes is unknown too */
  }
  span->at = start;
  span_skip(span, size);
}

/* Leaves the span on the entry's instructions. */
static void read_common(struct cfi *cfi, uintptr_t entry) {
  struct span *span = &cfi->span;
  struct cfi_common *common = &cfi->common;
  span->failed |= open_entry(cfi, entry) != entry;
  const uint8_t version = span_byte(span);
  uint64_t letters = 0;
  for (unsigned shift = 0, letter; (letter = span_byte(span)) != 0 && !span->failed; shift += 8) {
    span->failed |= shift == 56;
    letters |= (uint64_t)letter << shift;
  }
  *common = (struct cfi_common){.has_augmentation = (char)letters == 'z'};
  span->failed |=
      (version != 1 && version != 3 && version != 4) || (letters != 0 && !common->has_augmentation);
  if (version == 4) /* the size of an address, and that of a segment's number */
    span->failed |= span_unsigned(span, 2) != sizeof(uintptr_t);
  common->code_factor = span_uleb128(span);
  common->data_factor = span_sleb128(span);
  const uint64_t ra_register = version == 1 ? span_byte(span) : span_uleb128(span);
  span->failed |= ra_register >= MACHINE_REGISTERS;
  common->ra_register = (uint8_t)ra_register;
  if (common->has_augmentation)
    read_augmentation(span, letters >> 8, common);
}

static void copy_row(struct cfi_row *to, const struct cfi_row *from) {
  to->cfa_offset = from->cfa_offset;
  to->cfa = from->cfa;
  for (size_t i = 0; i < MACHINE_REGISTERS; i++)
    to->places[i] = from->places[i];
}

static struct cfi_place make_place(struct cfi *cfi, enum place_kind kind, uint64_t value) {
  cfi->span.failed |= (int64_t)value != (int32_t)value;
  return (struct cfi_place){(int32_t)value, kind};
}

/* Other registers, such as those for vectors, play no part in a walk. */
static void set_place(struct cfi *cfi, uint64_t number, enum place_kind kind, uint64_t value) {
  if (number < MACHINE_REGISTERS)
    cfi->row.places[number] = make_place(cfi, kind, value);
}

static void restore_place(struct cfi *cfi, uint64_t number) {
  if (number < MACHINE_REGISTERS)
    cfi->row.places[number] = cfi->initial.places[number];
}

static uint64_t read_offset(struct cfi *cfi, bool is_signed) {
  return (is_signed ? (uint64_t)span_sleb128(&cfi->span) : span_uleb128(&cfi->span)) *
         (uint64_t)cfi->common.data_factor;
}

/* Passes over an expression, and returns where it lies. */
static uint64_t skip_expression(struct cfi *cfi) {
  const uintptr_t start = cfi->span.at;
  span_skip(&cfi->span, span_uleb128(&cfi->span));
  return start - cfi->header;
}

/* An instruction whose first operand is the register that it describes. */
static void describe_register(struct cfi *cfi, uint8_t opcode) {
  const uint64_t number = span_uleb128(&cfi->span);
  if (opcode == OP_OFFSET_EXTENDED || opcode == OP_OFFSET_EXTENDED_SF)
    set_place(cfi, number, PLACE_AT_OFFSET, read_offset(cfi, opcode == OP_OFFSET_EXTENDED_SF));
  else if (opcode == OP_NEGATIVE_OFFSET_EXTENDED)
    set_place(cfi, number, PLACE_AT_OFFSET, -read_offset(cfi, false));
  else if (opcode == OP_VAL_OFFSET || opcode == OP_VAL_OFFSET_SF)
    set_place(cfi, number, PLACE_IS_OFFSET, read_offset(cfi, opcode == OP_VAL_OFFSET_SF));
  else if (opcode == OP_EXPRESSION || opcode == OP_VAL_EXPRESSION)
    set_place(cfi, number, opcode == OP_EXPRESSION ? PLACE_AT_EXPRESSION : PLACE_IS_EXPRESSION,
              skip_expression(cfi));
  else if (opcode == OP_REGISTER)
    set_place(cfi, number, PLACE_IN_REGISTER, span_uleb128(&cfi->span));
  else if (opcode == OP_UNDEFINED || opcode == OP_SAME_VALUE)
    set_place(cfi, number, opcode == OP_UNDEFINED ? PLACE_UNDEFINED : PLACE_SAME, 0);
  else if (opcode == OP_RESTORE_EXTENDED)
    restore_place(cfi, number);
  else
    cfi->span.failed = true;
}

static void describe_cfa(struct cfi *cfi, uint8_t opcode) {
  if (opcode == OP_DEF_CFA_EXPRESSION)
    cfi->row.cfa = make_place(cfi, PLACE_IS_EXPRESSION, skip_expression(cfi));
  if (opcode == OP_DEF_CFA || opcode == OP_DEF_CFA_SF || opcode == OP_DEF_CFA_REGISTER)
    cfi->row.cfa = make_place(cfi, PLACE_IN_REGISTER, span_uleb128(&cfi->span));
  if (opcode == OP_DEF_CFA || opcode == OP_DEF_CFA_OFFSET)
    cfi->row.cfa_offset = (int64_t)span_uleb128(&cfi->span);
  if (opcode == OP_DEF_CFA_SF || opcode == OP_DEF_CFA_OFFSET_SF)
    cfi->row.cfa_offset = (int64_t)read_offset(cfi, true);
}

static void remember_or_restore(struct cfi *cfi, bool remembers) {
  if (cfi->remembered_count == (remembers ? CFI_MAX_REMEMBERED : 0))
    cfi->span.failed = true;
  else if (remembers)
    copy_row(&cfi->remembered[cfi->remembered_count++], &cfi->row);
  else
    copy_row(&cfi->row, &cfi->remembered[--cfi->remembered_count]);
}

/* Runs one instruction, and returns the address that the row applies from. A walk strips the
 * signature from every return address, so it need not know which are signed. */
static uintptr_t run_instruction(struct cfi *cfi, uintptr_t location) {
  const uint8_t byte = span_byte(&cfi->span);
  const uint8_t operand = byte % OP_ADVANCE_LOC;
  const uint8_t opcode = byte < OP_ADVANCE_LOC ? byte : (uint8_t)(byte - operand);
  if (opcode == OP_ADVANCE_LOC)
    return location + operand * cfi->common.code_factor;
  if (opcode >= OP_ADVANCE_LOC1 && opcode <= OP_ADVANCE_LOC4)
    return location +
           span_unsigned(&cfi->span, 1U << (opcode - OP_ADVANCE_LOC1)) * cfi->common.code_factor;
  if (opcode == OP_SET_LOC)
    return read_address(&cfi->span, cfi->common.address_encoding);

  if (opcode == OP_OFFSET)
    set_place(cfi, operand, PLACE_AT_OFFSET, read_offset(cfi, false));
  else if ((opcode >= OP_DEF_CFA && opcode <= OP_DEF_CFA_EXPRESSION) || opcode == OP_DEF_CFA_SF ||
           opcode == OP_DEF_CFA_OFFSET_SF)
    describe_cfa(cfi, opcode);
  else if (opcode == OP_RESTORE)
    restore_place(cfi, operand);
  else if (opcode == OP_REMEMBER_STATE || opcode == OP_RESTORE_STATE)
    remember_or_restore(cfi, opcode == OP_REMEMBER_STATE);
  else if (opcode == OP_ARGS_SIZE)
    span_uleb128(&cfi->span);
  else if (opcode != OP_NOP && opcode != OP_NEGATE_RA_STATE && opcode != OP_NEGATE_RA_STATE_WITH_PC)
    describe_register(cfi, opcode);
  return location;
}

static void run_up_to(struct cfi *cfi, uintptr_t location, uintptr_t address) {
  while (location <= address && cfi->span.at < cfi->span.end && !cfi->span.failed)
    location = run_instruction(cfi, location);
}

/* After read_common. Leaves the span on the size of the function's code. */
static uintptr_t open_function(struct cfi *cfi, uintptr_t entry) {
  cfi->span.failed |= open_entry(cfi, entry) == entry;
  return read_address(&cfi->span, cfi->common.address_encoding);
}

static void point_at(struct cfi *cfi, const struct cfi_table *table) {
  cfi->span = (struct span){.bytes = table->bytes, .low = table->low, .size = table->size};
  cfi->header = table->low;
  cfi->is_debug_frame = table->is_debug_frame;
}

uintptr_t cfi_read_start(struct cfi *cfi, const struct cfi_table *table, uintptr_t entry) {
  point_at(cfi, table);
  read_common(cfi, open_entry(cfi, entry));
  const uintptr_t start = open_function(cfi, entry);
  return cfi->span.failed ? 0 : start;
}

static bool has_only_padding(struct span *span) {
  const uintptr_t at = span->at;
  const bool is_padding =
      span->end - at < 8 && span_unsigned(span, (unsigned)(span->end - at)) == 0;
  span->at = at;
  return is_padding;
}

static bool read_row(struct cfi *cfi, uintptr_t entry, uintptr_t address) {
  static const struct cfi_row empty;
  struct span *span = &cfi->span;
  span->failed = false;
  cfi->remembered_count = 0;
  cfi->is_read = false;
  copy_row(&cfi->row, &empty);
  copy_row(&cfi->initial, &empty);

  read_common(cfi, open_entry(cfi, entry));
  run_up_to(cfi, 0, 0);
  copy_row(&cfi->initial, &cfi->row);

  cfi->function_start = open_function(cfi, entry);
  cfi->function_size = read_form(span, cfi->common.address_encoding);
  if (address - cfi->function_start >= cfi->function_size)
    return false;
  if (cfi->common.has_augmentation)
    span_skip(span, span_uleb128(span));
  cfi->is_blank = has_only_padding(span) && cfi->row.cfa_offset == 8 &&
                  cfi->row.places[MACHINE_LR].kind == PLACE_AT_OFFSET;
  run_up_to(cfi, cfi->function_start, address);
  return !span->failed;
}

/* The entry of the last function that starts at or before the address, or else of the first. */
static uintptr_t search_index(const struct cfi_table *table, uintptr_t address) {
  const struct cfi_entry *first = table->entries;
  for (size_t count = table->entry_count; count > 1; count -= count / 2)
    if (first[count / 2].start <= address)
      first += count / 2;
  return table->entry_count > 0 ? first->address : 0;
}

/* Apart from read_row, so that the two do not need their stack at the same time. */
__attribute__((noinline)) static uintptr_t find_entry(struct cfi *cfi, uintptr_t header,
                                                      uintptr_t address) {
  cfi->span.failed = cfi->is_debug_frame = false;
  cfi->header = header;
  const uintptr_t entry = search_table(cfi, address);
  return cfi->span.failed ? 0 : entry;
}

bool cfi_find_row(struct cfi *cfi, uintptr_t header, uintptr_t address) {
  const uintptr_t entry = find_entry(cfi, header, address);
  return entry != 0 && read_row(cfi, entry, address);
}

bool cfi_find_row_in(struct cfi *cfi, const struct cfi_table *table, uintptr_t address) {
  point_at(cfi, table);
  const uintptr_t entry =
      table->header != 0 ? find_entry(cfi, table->header, address) : search_index(table, address);
  return entry != 0 && read_row(cfi, entry, address);
}

/* Sets *slot to the number of words below the CFA, or to 0 for a register that is not saved. */
static bool find_slot(struct cfi_place place, uint16_t *slot) {
  *slot = place.kind == PLACE_AT_OFFSET ? (uint16_t)(place.value / -8) : 0;
  return place.kind <= PLACE_UNDEFINED || (*slot != 0 && place.value == -8 * *slot);
}

struct rule cfi_rule(const struct cfi *cfi) {
  const struct cfi_row *row = &cfi->row;
  const struct cfi_place ra = row->places[cfi->common.ra_register];
  if (ra.kind == PLACE_UNDEFINED)
    return (struct rule){.kind = RULE_END};
  struct rule rule = {.kind = row->cfa.value == MACHINE_FP ? RULE_FP : RULE_SP,
                      .cfa_offset = (int32_t)row->cfa_offset,
                      .is_read = cfi->is_read};
  const bool is_simple = row->cfa.kind == PLACE_IN_REGISTER &&
                         (row->cfa.value == MACHINE_FP || row->cfa.value == MACHINE_SP) &&
                         (row->cfa_offset & ~(int64_t)(INT32_MAX - 7)) == 0 &&
                         row->places[MACHINE_SP].kind == PLACE_SAME &&
                         cfi->common.ra_register == MACHINE_LR && !cfi->common.is_signal_frame &&
                         find_slot(ra, &rule.ra_slot) && (MACHINE_HAS_LR || rule.ra_slot != 0) &&
                         find_slot(row->places[MACHINE_FP], &rule.fp_slot);
  return is_simple ? rule : (struct rule){.kind = RULE_COMPLEX, .is_read = cfi->is_read};
}
