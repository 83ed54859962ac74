#include "signal/effects.h"

static void copy_value(struct value *to, const struct value *from) {
  to->offset = from->offset;
  to->inner = from->inner;
  to->base = from->base;
  to->loads = from->loads;
}

static void set_base(struct value *value, unsigned base) {
  value->offset = value->inner = 0;
  value->base = (uint8_t)base;
  value->loads = 0;
}

void effects_begin(struct effects *effects) {
  for (unsigned number = 0; number < X86_REGISTERS; number++)
    set_base(&effects->registers[number], number);
  effects->store_count = effects->unknown_count = 0;
}

/* Only sp needs a number of its own, for the sake of what is stored by it. */
static void forget(struct effects *effects, struct value *value) {
  const bool is_sp = value == &effects->registers[X86_RSP];
  set_base(value, is_sp ? X86_OTHER + effects->unknown_count++ % 128U : UINT8_MAX);
}

static void add(struct effects *effects, struct value *value, int64_t addend) {
  const int64_t sum = value->offset + addend;
  value->offset = (int32_t)sum;
  if (value->loads > 1 || sum != value->offset)
    forget(effects, value);
}

static unsigned find_store(const struct effects *effects, const struct value *address) {
  unsigned index = 0;
  while (index < effects->store_count &&
         !(values_are_related(&effects->stores[index].address, address) &&
           effects->stores[index].address.offset == address->offset))
    index++;
  return index;
}

bool effects_have_stored(const struct effects *effects, const struct value *address) {
  return find_store(effects, address) < effects->store_count;
}

/* Replaces an address with the word there. */
static void load(struct effects *effects, struct value *value) {
  const unsigned index = find_store(effects, value);
  if (index < effects->store_count) {
    copy_value(value, &effects->stores[index].value);
  } else if (value->loads > 1 || value->base >= X86_REGISTERS) {
    forget(effects, value);
  } else if (value->loads++ == 0) {
    value->inner = value->offset;
    value->offset = 0;
  }
}

/* A function saves its registers first. So once the list is full, only a push still counts, in the
 * last place. */
static void store(struct effects *effects, const struct value *address, const struct value *value,
                  bool is_push) {
  unsigned index = find_store(effects, address);
  if (address->base == UINT8_MAX || (index == EFFECTS_MOST_STORES && !is_push))
    return;
  index -= index == EFFECTS_MOST_STORES;
  if (index == effects->store_count)
    effects->store_count++;
  copy_value(&effects->stores[index].address, address);
  copy_value(&effects->stores[index].value, value);
}

static void push(struct effects *effects, const struct value *value) {
  struct value *sp = &effects->registers[X86_RSP];
  struct value pushed;
  copy_value(&pushed, value);
  add(effects, sp, -8);
  store(effects, sp, &pushed, true);
}

static void pop(struct effects *effects, struct value *to) {
  struct value *sp = &effects->registers[X86_RSP];
  struct value popped;
  copy_value(&popped, sp);
  load(effects, &popped);
  add(effects, sp, 8);
  copy_value(to, &popped);
}

static void find_address(struct effects *effects, const struct x86_instruction *instruction,
                         struct value *address) {
  if (instruction->base >= X86_REGISTERS) {
    forget(effects, address);
    return;
  }
  copy_value(address, &effects->registers[instruction->base]);
  add(effects, address, instruction->displacement);
}

/* Only what goes into the frame matters: a register, which may be restored from there or be a copy
 * of sp, and whatever replaces the word on top, which may be the return address. */
static void move_to_memory(struct effects *effects, const struct x86_instruction *instruction) {
  const struct value *value = &effects->registers[instruction->reg];
  struct value address;
  find_address(effects, instruction, &address);
  const bool is_on_top = instruction->base == X86_RSP && instruction->displacement == 0;
  if ((instruction->base == X86_RSP || address.base == X86_RSP) &&
      (is_on_top || (value->loads == 0 && value->base < X86_REGISTERS)))
    store(effects, &address, value, false);
}

/* The 64-bit instructions that can be followed. False for any other. */
static bool follow(struct effects *effects, const struct x86_instruction *instruction) {
  enum { ADD = 0, SUBTRACT = 5 };
  const unsigned opcode = instruction->opcode, operation = instruction->reg & 7;
  struct value *reg = &effects->registers[instruction->reg];
  struct value *base = &effects->registers[instruction->base % X86_REGISTERS];
  if (opcode == 0x89 && instruction->is_memory) {
    move_to_memory(effects, instruction);
  } else if ((opcode == 0x8b || opcode == 0x8d) && instruction->is_memory) { /* mov, lea */
    find_address(effects, instruction, reg);
    if (opcode == 0x8b)
      load(effects, reg);
  } else if (opcode == 0x89 || opcode == 0x8b) {
    copy_value(opcode == 0x89 ? base : reg, opcode == 0x89 ? reg : base);
  } else if ((opcode == 0x81 || opcode == 0x83) && !instruction->is_memory &&
             (operation == ADD || operation == SUBTRACT)) {
    add(effects, base,
        operation == ADD ? instruction->immediate : -(int64_t)instruction->immediate);
  } else if (opcode == 0x05 || opcode == 0x2d) {
    add(effects, &effects->registers[X86_RAX],
        opcode == 0x05 ? instruction->immediate : -(int64_t)instruction->immediate);
  } else if ((opcode == 0x39 || opcode == 0x3b) && !instruction->is_memory &&
             (instruction->reg == X86_RSP || instruction->base == X86_RSP)) {
    /* A loop that touches a large frame page by page ends when sp equals another register. */
    copy_value(&effects->registers[X86_RSP], instruction->reg == X86_RSP ? base : reg);
  } else {
    return false;
  }
  return true;
}

/* Of the instructions that cannot be followed, these may change a frame's base. */
static struct value *find_target(struct effects *effects,
                                 const struct x86_instruction *instruction) {
  enum { COMPARE = 7 };
  const unsigned opcode = instruction->opcode;
  const bool is_arithmetic = opcode < 0x38 && (opcode & 5) == 1;
  if ((is_arithmetic && (opcode & 2) != 0) || opcode == 0x8b || opcode == 0x8d ||
      opcode >> 4 == (X86_ESCAPED | 0x40) >> 4 || (opcode == 0x87 && instruction->reg == X86_RSP))
    return &effects->registers[instruction->reg];
  if (!instruction->is_memory &&
      (is_arithmetic || opcode == 0x87 || opcode == 0x89 || opcode == 0xc1 ||
       opcode >> 3 == 0xb8 >> 3 ||
       ((opcode == 0x81 || opcode == 0x83) && (instruction->reg & 7) != COMPARE)))
    return &effects->registers[instruction->base];
  return NULL;
}

void effects_apply(struct effects *effects, const struct x86_instruction *instruction) {
  const unsigned opcode = instruction->opcode;
  struct value *registers = effects->registers, *target, other;
  forget(effects, &other);
  if (opcode >> 3 == 0x50 >> 3) {
    push(effects, &registers[instruction->base]);
  } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
             (opcode == 0xff && (instruction->reg & 7) == 6)) {
    push(effects, &other);
  } else if (opcode >> 3 == 0x58 >> 3 || opcode == 0x8f || opcode == 0x9d) {
    pop(effects, opcode >> 3 == 0x58 >> 3 ? &registers[instruction->base] : &other);
  } else if (opcode == 0xc9) { /* leave */
    copy_value(&registers[X86_RSP], &registers[X86_RBP]);
    pop(effects, &registers[X86_RBP]);
  } else if (opcode == 0xc8) { /* enter */
    push(effects, &registers[X86_RBP]);
    copy_value(&registers[X86_RBP], &registers[X86_RSP]);
    forget(effects, &registers[X86_RSP]);
  } else if (!(instruction->is_wide && follow(effects, instruction)) &&
             (target = find_target(effects, instruction)) != NULL) {
    forget(effects, target);
  }
}
