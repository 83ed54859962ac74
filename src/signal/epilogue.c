#include "signal/epilogue.h"

#include "signal/calls.h"

enum { MOST_JIT_INSTRUCTIONS = 48 };

/* The search makes up to this many paths in each of its stages. */
enum { PATHS_PER_STAGE = 8 };

/* The danger is a call that never returns, since the code after it may be another function's. So
 * each stage takes more on trust than the one before. */
enum stage {
  PASSES_NO_CALL,
  PASSES_CALLS,  /* of functions that follow the ABI */
  PASSES_OTHERS, /* also assembly's calls of its own routines, and jumps through tables */
  STAGE_COUNT,
};

enum progress { GOES_ON, RETURNS, DEAD_END };

static uint8_t *visits_of(struct epilogue *epilogue, uintptr_t address) {
  return &epilogue
              ->visits[(uint32_t)address * 0x9e3779b1U / (UINT32_MAX / EPILOGUE_VISIT_SLOTS + 1)];
}

static void visit(struct epilogue *epilogue, struct span *code, uintptr_t address) {
  uint8_t *visits = visits_of(epilogue, address);
  if (*visits < UINT8_MAX)
    ++*visits;
  code->at = address;
}

/* Takes the side that has been taken less often, on this path or an earlier one. So loops are left,
 * and dead ends are not tried again. In a leaf, skipping forward is the shortest way out. Among
 * calls, it is how compilers reach the handling of errors. */
static void branch(struct epilogue *epilogue, struct span *code, uintptr_t target) {
  const int lead = *visits_of(epilogue, code->at) - *visits_of(epilogue, target);
  const bool skips = target > code->at && epilogue->stage != PASSES_CALLS;
  visit(epilogue, code, lead > 0 || (lead == 0 && skips) ? target : code->at);
}

static bool is_at_sp(const struct epilogue *epilogue, const struct value *value) {
  const struct value *sp = &epilogue->effects.registers[X86_RSP];
  return values_are_related(sp, value) && sp->offset == value->offset;
}

/* Of the calls on a path, the one with the highest sp is kept. */
static void note_call(struct epilogue *epilogue, enum call_kind kind) {
  const struct value *sp = &epilogue->effects.registers[X86_RSP];
  if (epilogue->has_called &&
      (!values_are_related(sp, &epilogue->sp_at_call) || sp->offset <= epilogue->sp_at_call.offset))
    return;
  epilogue->has_called = kind != CALL_NONE;
  epilogue->needs_frame = kind != CALL_DIRECT || epilogue->stage != PASSES_OTHERS;
  epilogue->sp_at_call = *sp;
}

/* By the ABI, sp is a multiple of 16 at a call, and 8 more than one at a return. A function that
 * has been run into breaks that. So does assembly that calls its own routines, but it then leaves
 * sp alone, or takes down a frame. */
static bool fits_calls(const struct epilogue *epilogue) {
  const struct value *sp = &epilogue->effects.registers[X86_RSP];
  const int64_t rise = (int64_t)sp->offset - epilogue->sp_at_call.offset;
  if (!epilogue->has_called || !values_are_related(sp, &epilogue->sp_at_call))
    return true;
  if (rise == 0)
    return !epilogue->needs_frame && !epilogue->has_changed_sp;
  return rise > 0 && (rise % 16 == 8 || epilogue->stage == PASSES_OTHERS);
}

static bool never_returns(int32_t system_call) {
  return system_call == SYS_exit || system_call == SYS_exit_group ||
         system_call == SYS_rt_sigreturn;
}

/* The bytes that end at an address, the first of them lowest. */
static uint64_t bytes_before(struct span *code, uintptr_t address, unsigned size) {
  const uintptr_t at = code->at;
  code->failed = false;
  span_seek(code, address - size);
  const uint64_t bytes = span_unsigned(code, size);
  code->failed = false;
  code->at = at;
  return bytes;
}

/* Filling up to the start of the next function, or the mark of that start. */
static bool is_padding(struct span *code, uintptr_t address) {
  const uint64_t bytes = bytes_before(code, address + 4, 4);
  const uint64_t after_prefix = (uint8_t)bytes == 0x66 ? bytes >> 8 : bytes;
  return (uint8_t)after_prefix == 0x90 || (uint16_t)after_prefix == 0x1f0f ||
         (uint16_t)after_prefix == 0x0f2e || (uint16_t)after_prefix == 0x2e66 ||
         bytes == 0xfa1e0ff3;
}

/* In JIT code, only a call right at the start is passed, as a trampoline has it. This is inlined to
 * spare a handler's stack. */
static inline __attribute__((always_inline)) enum progress take_call(struct epilogue *epilogue,
                                                                     struct span *code) {
  const uintptr_t next = code->at;
  if (epilogue->is_jit ? epilogue->steps_left < MOST_JIT_INSTRUCTIONS - 1
                       : epilogue->stage == PASSES_NO_CALL ||
                             (epilogue->stage == PASSES_CALLS && is_padding(code, next)))
    return DEAD_END;
  note_call(epilogue,
            epilogue->stage == PASSES_OTHERS ? call_before(code, next).kind : CALL_UNKNOWN);
  code->failed = false;
  code->at = next;
  return GOES_ON;
}

/* A jump through a register may leave the function. It does not if that register has to be
 * restored, or if it has just been added up from a table's entry: by `add`, or by `lea` with an
 * index. */
static bool stays_inside(const struct epilogue *epilogue, struct span *code, uintptr_t jump) {
  const uint64_t before = bytes_before(code, jump, 4);
  return !epilogue->instruction.is_memory &&
         ((X86_SAVED_REGISTERS >> epilogue->instruction.base & 1) != 0 ||
          (before & 0xc0fff800) == 0xc0014800 || (before & 0x00c7fff8) == 0x00048d48);
}

/* A jump through a slot is a call in the function's last position. Where one inside the function
 * leads is not known, but the code after it most often is such a place, and has the same frame.
 * That is tried if no other way is found, and is checked as the code after a call is. */
static enum progress take_indirect(struct epilogue *epilogue, struct span *code, uintptr_t start) {
  enum { CALL = 2, JUMP = 4, PUSH = 6 };
  const struct x86_instruction *instruction = &epilogue->instruction;
  const unsigned operation = instruction->reg & 7;
  if (operation == CALL)
    return take_call(epilogue, code);
  if (operation != JUMP || epilogue->is_jit)
    return operation < CALL || operation == PUSH ? GOES_ON : DEAD_END;
  if (instruction->is_memory && instruction->base == X86_RIP)
    return RETURNS;
  note_call(epilogue, CALL_UNKNOWN);
  return epilogue->stage == PASSES_OTHERS && stays_inside(epilogue, code, start) ? GOES_ON
                                                                                 : DEAD_END;
}

static enum progress take_instruction(struct epilogue *epilogue, struct span *code) {
  const struct x86_instruction *instruction = &epilogue->instruction;
  const uintptr_t start = code->at;
  if (!x86_decode(code, &epilogue->instruction))
    return DEAD_END;
  const unsigned opcode = instruction->opcode;
  const uintptr_t target = code->at + (uintptr_t)instruction->immediate;
  effects_apply(&epilogue->effects, instruction);
  epilogue->has_changed_sp |= epilogue->has_called && !is_at_sp(epilogue, &epilogue->sp_at_call);
  if (opcode == 0xb0 || opcode == 0xb8 || opcode == 0xc7)
    epilogue->number_in_rax =
        instruction->base == X86_RAX ? instruction->immediate : epilogue->number_in_rax;
  if (opcode >> 4 == 7 || opcode >> 4 == (X86_ESCAPED | 0x80) >> 4 || opcode >> 2 == 0xe0 >> 2)
    branch(epilogue, code, target);
  else if (opcode == 0xe9 || opcode == 0xeb)
    visit(epilogue, code, target);
  else if (opcode == 0xe8)
    return take_call(epilogue, code);
  else if (opcode == 0xff)
    return take_indirect(epilogue, code, start);
  if (opcode == 0xc2 || (opcode == (X86_ESCAPED | 0x05) && never_returns(epilogue->number_in_rax)))
    return DEAD_END;
  return opcode == 0xc3 ? RETURNS : GOES_ON;
}

/* gcc realigns a frame by keeping the old sp in r10, pushing that, and later loading it by rbp.
 * Before the push, nothing shows that those two places are one. */
static void undo_realignment(struct effects *effects) {
  enum { R10 = 10 };
  struct value *sp = &effects->registers[X86_RSP];
  for (const struct store *at = effects->stores; at < effects->stores + effects->store_count; at++)
    if (sp->loads == 1 && sp->base == X86_RBP && at->value.base == R10 && at->value.loads == 0 &&
        at->address.base == X86_RSP && at->address.offset < 0 && at->address.offset >= sp->inner)
      *sp = (struct value){.offset = sp->offset, .base = R10};
}

static bool follow_path(struct epilogue *epilogue, struct span *code, uintptr_t start,
                        enum call_kind call) {
  enum progress progress = GOES_ON;
  effects_begin(&epilogue->effects);
  epilogue->has_called = epilogue->has_changed_sp = false;
  note_call(epilogue, call);
  epilogue->number_in_rax = -1;
  code->failed = false;
  span_seek(code, start);
  for (; progress == GOES_ON && epilogue->steps_left > 0; epilogue->steps_left--)
    progress = take_instruction(epilogue, code);
  undo_realignment(&epilogue->effects);
  return progress == RETURNS && fits_calls(epilogue) &&
         !effects_have_stored(&epilogue->effects, &epilogue->effects.registers[X86_RSP]);
}

static uint8_t dwarf_number(unsigned number) {
  static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
  return number < sizeof numbers ? numbers[number] : (uint8_t)number;
}

/* The place of a word that was loaded by one register. */
static struct cfi_place place_by_register(const struct value *value) {
  const bool fits =
      value->inner > -CFI_MOST_REGISTER_OFFSET && value->inner < CFI_MOST_REGISTER_OFFSET;
  return (struct cfi_place){fits ? value->inner * CFI_REGISTER_STEP + dwarf_number(value->base) : 0,
                            fits ? PLACE_BY_REGISTER : PLACE_UNDEFINED};
}

/* `sp` points to the return address, and so is 8 below the CFA. */
static struct cfi_place place_of(const struct value *value, unsigned number,
                                 const struct value *sp) {
  if (value->base >= X86_REGISTERS || (value->loads < 2 && value->offset != 0))
    return (struct cfi_place){0, PLACE_UNDEFINED};
  if (value->loads == 0)
    return (struct cfi_place){dwarf_number(value->base),
                              value->base == number ? PLACE_SAME : PLACE_IN_REGISTER};
  const int64_t from_cfa =
      (int64_t)(value->loads == 1 ? value->inner : value->offset) - sp->offset - 8;
  if (value->base == sp->base && value->loads == sp->loads + 1 && from_cfa == (int32_t)from_cfa &&
      (sp->loads == 0 || value->inner == sp->inner))
    return (struct cfi_place){(int32_t)from_cfa, PLACE_AT_OFFSET};
  return value->loads == 1 ? place_by_register(value) : (struct cfi_place){0, PLACE_UNDEFINED};
}

/* An sp that comes from anywhere but the frame is that of another stack, as in longjmp. */
static bool write_row(const struct effects *effects, struct cfi *cfi) {
  const struct value *sp = &effects->registers[X86_RSP];
  if (sp->base >= X86_REGISTERS || sp->loads > 1 ||
      (sp->loads == 1 && sp->base != X86_RSP && sp->base != X86_RBP) ||
      (sp->loads == 0 && sp->base == X86_RSP && sp->offset < 0))
    return false;
  cfi->row.cfa = sp->loads == 0 ? (struct cfi_place){dwarf_number(sp->base), PLACE_IN_REGISTER}
                                : place_by_register(sp);
  cfi->row.cfa_offset = (int64_t)sp->offset + 8;
  for (unsigned number = 0; number < X86_REGISTERS; number++)
    cfi->row.places[dwarf_number(number)] = place_of(&effects->registers[number], number, sp);
  cfi->row.places[MACHINE_SP].kind = PLACE_SAME;
  cfi->row.places[MACHINE_LR] = (struct cfi_place){-8, PLACE_AT_OFFSET};
  cfi->common.ra_register = MACHINE_LR;
  cfi->common.is_signal_frame = false;
  cfi->is_read = true;
  return cfi->row.cfa.kind != PLACE_UNDEFINED;
}

/* A thread that waits in a system call is given by the last byte of that instruction. At the jump
 * that ends the loop of a stack probe, it takes the `cmp %r11, %rsp` before it to know sp. */
static uintptr_t find_start(struct span *code, uintptr_t address) {
  if (bytes_before(code, address + 1, 2) == 0x050f)
    return address + 1;
  return bytes_before(code, address + 1, 4) == 0x75dc394c ? address - 3 : address;
}

static bool search(struct epilogue *epilogue, struct cfi *cfi, uintptr_t start,
                   enum call_kind call) {
  for (size_t i = 0; i < EPILOGUE_VISIT_SLOTS; i++)
    epilogue->visits[i] = 0;
  epilogue->steps_left = epilogue->is_jit ? MOST_JIT_INSTRUCTIONS : EPILOGUE_MOST_INSTRUCTIONS;
  for (int path = 0; path < PATHS_PER_STAGE && epilogue->steps_left > 0; path++)
    if (follow_path(epilogue, &cfi->span, start, call) && write_row(&epilogue->effects, cfi))
      return true;
  return false;
}

bool epilogue_find_row(struct epilogue *epilogue, struct cfi *cfi, uintptr_t address) {
  struct span *code = &cfi->span;
  if (MACHINE_HAS_LR)
    return false;
  const enum call_kind call = epilogue->is_exact ? CALL_NONE : call_before(code, address + 1).kind;
  const uintptr_t start = call != CALL_NONE ? address + 1 : find_start(code, address);
  if (start <= address && !epilogue->is_exact)
    return false;
  const uint8_t end = epilogue->is_jit ? PASSES_NO_CALL + 1 : STAGE_COUNT;
  epilogue->stage = call != CALL_NONE && !epilogue->is_jit && is_padding(code, start)
                        ? PASSES_OTHERS
                        : PASSES_NO_CALL;
  for (; epilogue->stage < end; epilogue->stage++)
    if (search(epilogue, cfi, start, call))
      return true;
  return false;
}
