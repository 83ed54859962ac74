/* Steps by a whole row of CFI, with all its registers and expressions. Few rows need this: those of
 * PLT entries, signal frames, frames that realign their stack, and some hand-written assembly. */
#include "signal/cfi.h"

enum { MOST_OPERATIONS = 256 };

/* DWARF's operations, less those that have no meaning in CFI or that no toolchain writes there. */
enum operation {
  DO_DEREF = 0x06,
  DO_CONST1U = 0x08, /* then signed, and so on for 2, 4 and 8 bytes */
  DO_CONST8S = 0x0f,
  DO_CONSTU,
  DO_CONSTS,
  DO_DUP,
  DO_DROP,
  DO_OVER,
  DO_PICK,
  DO_SWAP,
  DO_AND = 0x1a,
  DO_MINUS = 0x1c,
  DO_MUL = 0x1e,
  DO_NEG,
  DO_NOT,
  DO_OR,
  DO_PLUS,
  DO_PLUS_UCONST,
  DO_SHL,
  DO_SHR,
  DO_SHRA,
  DO_XOR,
  DO_BRA,
  DO_EQ,
  DO_GE,
  DO_GT,
  DO_LE,
  DO_LT,
  DO_NE,
  DO_SKIP,
  DO_LIT0,
  DO_LIT31 = 0x4f,
  DO_BREG0 = 0x70,
  DO_BREG31 = 0x8f,
  DO_BREGX = 0x92,
  DO_NOP = 0x96,
};

/* Whatever goes wrong sets the span's `failed`. */
struct machine {
  struct cfi *cfi;
  const struct all_registers *registers;
  struct stack_view *view;
  size_t depth;
};

static uintptr_t refuse(const struct machine *machine) {
  machine->cfi->span.failed = true;
  return 0;
}

static void push(struct machine *machine, uintptr_t value) {
  if (machine->depth < CFI_MAX_OPERANDS)
    machine->cfi->operands[machine->depth++] = value;
  else
    refuse(machine);
}

static uintptr_t peek(const struct machine *machine, size_t index) {
  return index < machine->depth ? machine->cfi->operands[machine->depth - 1 - index]
                                : refuse(machine);
}

static uintptr_t pop(struct machine *machine) {
  return machine->depth > 0 ? machine->cfi->operands[--machine->depth] : refuse(machine);
}

static uintptr_t load(const struct machine *machine, uintptr_t address) {
  uintptr_t word;
  return stack_load(machine->view, address, &word) ? word : refuse(machine);
}

static uintptr_t register_value(const struct machine *machine, uint64_t number) {
  return number < MACHINE_REGISTERS && (machine->registers->known >> number & 1) != 0
             ? machine->registers->values[number]
             : refuse(machine);
}

static uintptr_t combine(const struct machine *machine, uint8_t operation, uintptr_t a,
                         uintptr_t b) {
  // clang-format off
  switch (operation) {
  case DO_AND:   return a & b;
  case DO_OR:    return a | b;
  case DO_XOR:   return a ^ b;
  case DO_PLUS:  return a + b;
  case DO_MINUS: return a - b;
  case DO_MUL:   return a * b;
  case DO_SHL:   return b < 64 ? a << b : 0;
  case DO_SHR:   return b < 64 ? a >> b : 0;
  case DO_SHRA:  return (uintptr_t)((intptr_t)a >> (b < 64 ? b : 63));
  case DO_EQ:    return a == b;
  case DO_NE:    return a != b;
  case DO_GE:    return (intptr_t)a >= (intptr_t)b;
  case DO_GT:    return (intptr_t)a > (intptr_t)b;
  case DO_LE:    return (intptr_t)a <= (intptr_t)b;
  case DO_LT:    return (intptr_t)a < (intptr_t)b;
  default:       return refuse(machine);
  }
  // clang-format on
}

/* For an operation that leaves one result on the stack. */
static uintptr_t result_of(struct machine *machine, uint8_t operation) {
  struct span *span = &machine->cfi->span;
  if (operation >= DO_LIT0 && operation <= DO_LIT31)
    return operation - (uintptr_t)DO_LIT0;
  if ((operation >= DO_BREG0 && operation <= DO_BREG31) || operation == DO_BREGX) {
    const uint64_t number =
        operation == DO_BREGX ? span_uleb128(span) : operation - (uint64_t)DO_BREG0;
    return register_value(machine, number) + (uintptr_t)span_sleb128(span);
  }
  if (operation >= DO_CONST1U && operation <= DO_CONST8S) {
    const unsigned size = 1U << (operation - DO_CONST1U) / 2;
    return operation % 2 != 0 ? (uintptr_t)span_signed(span, size) : span_unsigned(span, size);
  }
  // clang-format off
  switch (operation) {
  case DO_CONSTU:      return span_uleb128(span);
  case DO_CONSTS:      return (uintptr_t)span_sleb128(span);
  case DO_DUP:         return peek(machine, 0);
  case DO_OVER:        return peek(machine, 1);
  case DO_PICK:        return peek(machine, span_byte(span));
  case DO_DEREF:       return load(machine, pop(machine));
  case DO_NEG:         return -pop(machine);
  case DO_NOT:         return ~pop(machine);
  case DO_PLUS_UCONST: return pop(machine) + span_uleb128(span);
  default:             break;
  }
  // clang-format on
  const uintptr_t right = pop(machine);
  return combine(machine, operation, pop(machine), right);
}

static void run_operation(struct machine *machine, uintptr_t start) {
  struct span *span = &machine->cfi->span;
  const uint8_t operation = span_byte(span);
  if (operation == DO_SKIP || operation == DO_BRA) {
    const uintptr_t distance = (uintptr_t)span_signed(span, 2);
    span->at += operation == DO_SKIP || pop(machine) != 0 ? distance : 0;
    span->failed |= span->at < start || span->at > span->end;
  } else if (operation == DO_SWAP) {
    const uintptr_t top = pop(machine);
    const uintptr_t second = pop(machine);
    push(machine, top);
    push(machine, second);
  } else if (operation == DO_DROP) {
    pop(machine);
  } else if (operation != DO_NOP) {
    push(machine, result_of(machine, operation));
  }
}

/* Runs the expression on the operands that have been pushed. */
static uintptr_t evaluate(struct machine *machine, struct cfi_place place) {
  struct span *span = &machine->cfi->span;
  span_seek(span, machine->cfi->header + (uintptr_t)(intptr_t)place.value);
  span_limit(span, span_uleb128(span));
  const uintptr_t start = span->at;
  for (int count = 0; span->at < span->end && !span->failed; count++) {
    run_operation(machine, start);
    span->failed |= count == MOST_OPERATIONS;
  }
  return pop(machine);
}

/* In the epilogue of a realigned frame, gcc's CFI goes on saying that fp is saved at [fp] after fp
 * has been restored. It shows in that fp no longer points into the frame. */
static bool fp_is_restored(const struct all_registers *registers, uintptr_t cfa,
                           uintptr_t saved_at) {
  return saved_at == registers->values[MACHINE_FP] &&
         (saved_at < registers->values[MACHINE_SP] || saved_at >= cfa);
}

static uintptr_t load_by_register(const struct machine *machine, struct cfi_place place) {
  const int32_t number = place.value & (CFI_REGISTER_STEP - 1);
  return load(machine, register_value(machine, (uint64_t)number) +
                           (uintptr_t)(intptr_t)((place.value - number) / CFI_REGISTER_STEP));
}

static uintptr_t find_cfa(struct machine *machine) {
  const struct cfi_row *row = &machine->cfi->row;
  if (row->cfa.kind == PLACE_IS_EXPRESSION)
    return evaluate(machine, row->cfa);
  return (uintptr_t)row->cfa_offset + (row->cfa.kind == PLACE_BY_REGISTER
                                           ? load_by_register(machine, row->cfa)
                                           : register_value(machine, (uint64_t)row->cfa.value));
}

static uintptr_t callers_value(struct machine *machine, unsigned number, uintptr_t cfa) {
  const struct cfi_place place = machine->cfi->row.places[number];
  uintptr_t value = cfa + (uintptr_t)(intptr_t)place.value;
  if (place.kind == PLACE_UNDEFINED)
    return refuse(machine);
  if (place.kind == PLACE_SAME)
    return number == MACHINE_SP ? cfa : register_value(machine, number);
  if (place.kind == PLACE_IN_REGISTER)
    return register_value(machine, (uint64_t)place.value);
  if (place.kind == PLACE_BY_REGISTER)
    return load_by_register(machine, place);
  if (place.kind >= PLACE_AT_EXPRESSION) {
    machine->depth = 0;
    push(machine, cfa);
    value = evaluate(machine, place);
  }
  if (place.kind == PLACE_IS_OFFSET || place.kind == PLACE_IS_EXPRESSION ||
      machine->cfi->span.failed)
    return value;
  const bool is_stale = number == MACHINE_FP && place.kind == PLACE_AT_EXPRESSION &&
                        fp_is_restored(machine->registers, cfa, value);
  return is_stale ? value : load(machine, value);
}

enum step_result cfi_step(struct cfi *cfi, struct all_registers *registers,
                          struct stack_view *view) {
  const struct cfi_row *row = &cfi->row;
  struct machine machine = {cfi, registers, view, 0};
  if (row->places[cfi->common.ra_register].kind == PLACE_UNDEFINED)
    return STEP_OUTERMOST;
  cfi->span.failed = row->cfa.kind == PLACE_SAME;
  const uintptr_t cfa = find_cfa(&machine);
  if (cfi->span.failed)
    return STEP_FAILED;

  /* A register that cannot be recovered matters only if a later step needs it. */
  struct all_registers *caller = &cfi->caller;
  caller->known = 0;
  for (unsigned number = 0; number < MACHINE_REGISTERS; number++) {
    cfi->span.failed = false;
    caller->values[number] = callers_value(&machine, number, cfa);
    caller->known |= (uint64_t)!cfi->span.failed << number;
  }
  const uint64_t needed = UINT64_C(1) << cfi->common.ra_register | UINT64_C(1) << MACHINE_SP;
  const uintptr_t pc = machine_strip_signature(caller->values[cfi->common.ra_register]);
  if ((caller->known & needed) != needed ||
      (pc == registers->values[MACHINE_PC] &&
       caller->values[MACHINE_SP] == registers->values[MACHINE_SP]))
    return STEP_FAILED;
  all_registers_copy(registers, caller);
  all_registers_set(registers, MACHINE_PC, pc);
  return cfi->common.is_signal_frame ? STEP_INTERRUPTED : STEP_RETURNED;
}
