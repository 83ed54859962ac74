/* Evaluates the row of a module's call frame information (CFI) for one address.
 *
 * This is a pure function of the bytes in a span. It takes no lock and no memory, and any bytes
 * give either a row or a refusal, in bounded time. */
#ifndef CPUPROF_SIGNAL_CFI_H
#define CPUPROF_SIGNAL_CFI_H

#include "signal/span.h"
#include "signal/step.h"

enum { CFI_MAX_REMEMBERED = 8, CFI_MAX_ENTRY_BYTES = 1 << 20, CFI_MAX_OPERANDS = 16 };

/* Where the caller's value of a register is. */
enum place_kind {
  PLACE_SAME,
  PLACE_UNDEFINED,
  PLACE_AT_OFFSET,     /* [cfa + value] */
  PLACE_IS_OFFSET,     /* cfa + value */
  PLACE_IN_REGISTER,   /* the register with the number `value` */
  PLACE_AT_EXPRESSION, /* [the expression that lies at header + value] */
  PLACE_IS_EXPRESSION,
  PLACE_BY_REGISTER, /* [a register + an offset]; value is offset * CFI_REGISTER_STEP + its number
                      */
};

enum { CFI_REGISTER_STEP = 64, CFI_MOST_REGISTER_OFFSET = INT32_MAX / CFI_REGISTER_STEP };

struct cfi_place {
  int32_t value;
  uint32_t kind;
};

struct cfi_row {
  int64_t cfa_offset;
  struct cfi_place cfa; /* an expression; or in or by a register, and then cfa_offset is added */
  struct cfi_place places[MACHINE_REGISTERS];
};

/* What a function's entry (FDE) shares with others through their common entry (CIE). */
struct cfi_common {
  uint64_t code_factor;
  int64_t data_factor;
  uint8_t address_encoding, ra_register;
  bool has_augmentation, is_signal_frame;
};

/* The caller sets `span`. The rest is the result, and working space that a handler's stack lacks.
 */
struct cfi {
  struct span span;
  uintptr_t header;
  bool is_debug_frame;                     /* `header` is then the start of that section */
  uintptr_t function_start, function_size; /* of the row's entry */
  bool is_blank;                           /* that entry has no instructions */
  bool is_read;                            /* the row has been made from the code */
  struct cfi_common common;
  struct cfi_row row, initial;
  size_t remembered_count;
  struct cfi_row remembered[CFI_MAX_REMEMBERED];
  uintptr_t operands[CFI_MAX_OPERANDS];
  struct all_registers caller;
};

/* Sets cfi->row. `header` is the address of .eh_frame_hdr. False if no entry covers the address, or
 * if that entry is damaged or past the limits above. */
bool cfi_find_row(struct cfi *cfi, uintptr_t header, uintptr_t address);

struct cfi_entry {
  uint64_t start, address; /* of a function, and of its entry */
};

/* A copy of a file's .eh_frame or .debug_frame. Its addresses are link-time ones. */
struct cfi_table {
  const uint8_t *bytes;
  uint64_t low, size;
  uint64_t header; /* of .eh_frame_hdr; or 0, and then the entries are its index, in order */
  bool is_debug_frame;
  const struct cfi_entry *entries;
  size_t entry_count;
};

/* As cfi_find_row. It sets the span itself. */
bool cfi_find_row_in(struct cfi *cfi, const struct cfi_table *table, uintptr_t address);
/* The first address that an entry covers. 0 for a common entry, or one that is damaged. */
uintptr_t cfi_read_start(struct cfi *cfi, const struct cfi_table *table, uintptr_t entry);

/* The row as a rule: RULE_SP, RULE_FP, RULE_END or RULE_COMPLEX. */
struct rule cfi_rule(const struct cfi *cfi);

/* Steps by the row, whatever its kind. After STEP_FAILED the registers are unchanged. */
enum step_result cfi_step(struct cfi *cfi, struct all_registers *registers,
                          struct stack_view *view);

#endif
