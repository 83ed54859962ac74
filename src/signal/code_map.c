#include "signal/code_map.h"

#include "base/bulky.h"
#include "signal/calls.h"
#include "signal/go_table.h"
#include "signal/safe_read.h"
#include "signal/stubs.h"

struct code_map code_map BULKY;

static bool module_holds(const struct module *module, uintptr_t address) {
  return module != NULL && address >= module->text_start && address < module->text_end;
}

static const struct module *find_module(struct code_lookup *lookup, uintptr_t address) {
  for (size_t i = 0; i < 2; i++)
    if (module_holds(lookup->recent[i], address))
      return lookup->recent[i];
  struct module_draft *draft = &lookup->space->draft;
  lookup->read_address = 0;
  const struct module *module = module_at(address, lookup->is_unsure, draft);
  if (!module_holds(module, address))
    return NULL;
  lookup->recent[1] = lookup->recent[0];
  return lookup->recent[0] = module;
}

static bool may_vanish(const struct code_lookup *lookup, const struct module *module) {
  return lookup->is_unsure && !module->is_permanent;
}

/* A file that shrinks under its mapping loses its end first, so one probe vouches for the segment.
 */
static bool is_readable(struct code_lookup *lookup, const struct module *module) {
  if (module == lookup->readable[0] || module == lookup->readable[1])
    return true;
  if (module->cfi_high == 0 || !safe_read_probe(module->cfi_high - 1))
    return false;
  lookup->readable[1] = lookup->readable[0];
  lookup->readable[0] = module;
  return true;
}

static bool find_row_in_memory(struct code_lookup *lookup, const struct module *module,
                               uintptr_t address) {
  struct cfi *cfi = &lookup->space->cfi;
  if (module->cfi_header == 0)
    return false;
  const bool is_in_place = !may_vanish(lookup, module) && is_readable(lookup, module);
  cfi->span = (struct span){.bytes = (const uint8_t *)module->cfi_low,
                            .low = module->cfi_low,
                            .size = is_in_place ? module->cfi_high - module->cfi_low : 0,
                            .buffer = lookup->space->buffer};
  return cfi_find_row(cfi, module->cfi_header, address);
}

static bool find_row_in_tables(struct code_lookup *lookup, const struct module *module,
                               uintptr_t address) {
  struct cfi *cfi = &lookup->space->cfi;
  lookup->read_address = 0;
  if (find_row_in_memory(lookup, module, address))
    return true;
  const struct module_tables *tables = atomic_load_explicit(&module->tables, memory_order_acquire);
  return tables != NULL && (cfi_find_row_in(cfi, &tables->eh, address - tables->bias) ||
                            cfi_find_row_in(cfi, &tables->debug, address - tables->bias));
}

/* A jump can lead anywhere, and code need not be readable, so the kernel copies it. */
static struct span *open_code(struct code_lookup *lookup) {
  struct span *code = &lookup->space->cfi.span;
  *code = (struct span){.buffer = lookup->space->buffer};
  return code;
}

static bool find_row_in_code(struct code_lookup *lookup, uintptr_t address, bool is_jit) {
  struct code_space *space = lookup->space;
  open_code(lookup);
  space->epilogue.is_exact = lookup->is_exact;
  space->epilogue.is_jit = is_jit;
  lookup->read_address = epilogue_find_row(&space->epilogue, &space->cfi, address) ? address : 0;
  return lookup->read_address != 0;
}

/* For an address that has a row in the tables. Reading the code leaves that row alone if it fails.
 */
static void check_row(struct code_lookup *lookup, uintptr_t address) {
  if (epilogue_doubts_row(&lookup->space->cfi))
    find_row_in_code(lookup, address, false);
}

static bool is_go(uintptr_t address) {
  return address >= go_table.text && address < go_table.text_end;
}

bool code_map_row(struct code_lookup *lookup, uintptr_t address) {
  if (address == lookup->read_address && address != 0)
    return true;
  const struct module *module = find_module(lookup, address);
  if (module == NULL || !find_row_in_tables(lookup, module, address))
    return !is_go(address) && find_row_in_code(lookup, address, module == NULL);
  check_row(lookup, address);
  return true;
}

static struct rule rule_of_stub(struct code_lookup *lookup, uintptr_t address) {
  uint8_t *code = lookup->space->buffer;
  const uintptr_t start = address - address % STUB_SIZE;
  const size_t size = may_vanish(lookup, lookup->module) ? safe_read(code, start, STUB_SIZE)
                                                         : safe_read_own(code, start, STUB_SIZE);
  return size == STUB_SIZE ? stub_rule(code, address - start) : (struct rule){.kind = RULE_GUESS};
}

static struct rule evaluate(struct code_lookup *lookup, uintptr_t address) {
  if (find_row_in_tables(lookup, lookup->module, address)) {
    check_row(lookup, address);
    return cfi_rule(&lookup->space->cfi);
  }
  if (is_go(address))
    return go_table_rule(&go_table, address);
  const struct rule rule = rule_of_stub(lookup, address);
  if (rule.kind != RULE_GUESS)
    return rule;
  if (find_row_in_code(lookup, address, false))
    return cfi_rule(&lookup->space->cfi);
  atomic_store_explicit(&((struct module *)lookup->module)->wants_tables, true,
                        memory_order_relaxed);
  atomic_store_explicit(&code_map.wants_tables, true, memory_order_relaxed);
  return rule;
}

/* JIT code can change, so its rules are not kept. A run of such frames has frame pointers, as with
 * node and Java. One between native frames may be a trampoline, as with Python. */
static struct rule rule_of_jit_code(struct code_lookup *lookup, uintptr_t address) {
  lookup->is_jit = true;
  return !lookup->is_above_jit && find_row_in_code(lookup, address, true)
             ? cfi_rule(&lookup->space->cfi)
             : (struct rule){.kind = RULE_GUESS};
}

/* Whether a step by this rule reads only between its base register and its CFA. */
static bool is_self_contained(struct rule rule) {
  return (rule.kind == RULE_SP || rule.kind == RULE_FP) &&
         (MACHINE_HAS_LR ? rule.ra_slot != 0 : rule.ra_slot == 1) &&
         8 * rule.ra_slot <= rule.cfa_offset && 8 * rule.fp_slot <= rule.cfa_offset;
}

/* Keeps the rule if it fits an entry. */
static void keep_rule(_Atomic uint64_t *slot, uintptr_t key, struct rule rule) {
  if (rule.kind < RULE_SP)
    rule = (struct rule){.ra_slot = (uint16_t)(rule.kind + 1)};
  else if (!is_self_contained(rule) || (rule.cfa_offset & ~CODE_CACHE_CFA_MASK) != 0 ||
           rule.ra_slot > UINT8_MAX || rule.fp_slot > UINT8_MAX)
    return;
  const uint64_t key_bits = key >> CODE_CACHE_SHIFT << CODE_CACHE_KEY_SHIFT;
  atomic_store_explicit(slot, key_bits | code_cache_rule_bits(rule), memory_order_relaxed);
}

static bool find_kept(_Atomic uint64_t *slot, uintptr_t key, struct rule *rule) {
  const uint64_t entry = atomic_load_explicit(slot, memory_order_relaxed);
  *rule = code_cache_rule(entry);
  if (rule->cfa_offset == 0)
    *rule = (struct rule){.kind = (uint8_t)(rule->ra_slot - 1)};
  return entry >> CODE_CACHE_KEY_SHIFT == key >> CODE_CACHE_SHIFT && entry != 0;
}

/* On aarch64 the trampoline is two instructions without CFI. */
static bool is_in_signal_return(uintptr_t address) {
  const uintptr_t start =
      MACHINE_HAS_LR ? atomic_load_explicit(&code_map.signal_return, memory_order_relaxed) : 0;
  return start != 0 && address + 1 - start <= 8;
}

struct rule code_map_rule(struct code_lookup *lookup, uintptr_t address) {
  struct rule rule;
  lookup->module = NULL;
  lookup->is_jit = false;
  lookup->slot = NULL;
  /* These two are entered by a return, so the byte before them belongs to other code. */
  if (address + 1 == loader.fiber_entry)
    return (struct rule){.kind = RULE_END};
  if (is_in_signal_return(address))
    return (struct rule){.kind = RULE_SIGNAL};
  _Atomic uint64_t *slot = code_cache_slot(address);
  if (find_kept(slot, address, &rule))
    return rule;

  const struct module *module = lookup->module = find_module(lookup, address);
  if (module == NULL)
    return rule_of_jit_code(lookup, address);
  uintptr_t key = address;
  if (!module->is_permanent) {
    enum { OFFSET_BITS = 34 };
    key = ((uintptr_t)(module->id - 1) << OFFSET_BITS) + (address - module->text_start);
    slot = &code_map.unloadable_cache[(key + (uintptr_t)module->id * 1021) % CODE_CACHE_SIZE];
    if (find_kept(slot, key, &rule))
      return rule;
  }
  rule = evaluate(lookup, address);
  lookup->slot = slot;
  if (!may_vanish(lookup, module) || module_is_current(module))
    keep_rule(slot, key, rule);
  return rule;
}

/* A dead call may have left its return address on top of the stack. So the call must have led here.
 */
static bool has_led_to(struct span *code, struct call_site call, uintptr_t address) {
  if (call.kind == CALL_BY_SLOT) {
    span_seek(code, call.target);
    call.target = span_unsigned(code, sizeof call.target);
  }
  return call.kind == CALL_UNKNOWN ? MACHINE_HAS_LR : address - call.target < CALL_MOST_LEAF_BYTES;
}

/* Signal handlers and fibers return to code that has not called them. */
static bool is_entered_without_call(struct code_lookup *lookup, uintptr_t return_address) {
  if (return_address == loader.fiber_entry || is_in_signal_return(return_address))
    return true;
  const struct module *module = find_module(lookup, return_address);
  return module != NULL && find_row_in_tables(lookup, module, return_address - 1) &&
         lookup->space->cfi.common.is_signal_frame;
}

/* A function that has rules of its own is not the one that we are in. A call of it is then that of
 * an outer frame, and to take it would skip a caller. */
bool code_map_believes(struct code_lookup *lookup, uintptr_t address, uintptr_t return_address,
                       enum doubt doubt) {
  const struct module *module = lookup->is_jit ? NULL : find_module(lookup, address);
  /* Each check costs a system call, and a stack may have many frames of JIT code. */
  if ((module == NULL && (doubt == DOUBT_FRAME_POINTER || !lookup->is_exact)) || is_go(address))
    return true;
  lookup->read_address = 0;
  struct span *code = open_code(lookup);
  const struct call_site call = call_before(code, return_address);
  if (call.kind == CALL_NONE && !is_entered_without_call(lookup, return_address)) {
    if (doubt == DOUBT_READ && lookup->slot != NULL)
      atomic_store_explicit(lookup->slot, 0, memory_order_relaxed);
    return false;
  }
  if (call.kind == CALL_NONE || module == NULL || doubt == DOUBT_READ)
    return true;
  if (doubt == DOUBT_NO_FRAME)
    return has_led_to(code, call, address);
  return call.kind != CALL_DIRECT || !module_holds(module, call.target) ||
         !find_row_in_tables(lookup, module, call.target);
}

void code_map_forget_guesses(void) {
  const uint64_t guess = code_cache_rule_bits((struct rule){.ra_slot = RULE_GUESS + 1});
  for (size_t i = 0; i < 2 * (size_t)CODE_CACHE_SIZE; i++) {
    _Atomic uint64_t *slot = &(i % 2 == 0 ? code_map.cache : code_map.unloadable_cache)[i / 2];
    if (atomic_load_explicit(slot, memory_order_relaxed) % (1 << CODE_CACHE_KEY_SHIFT) == guess)
      atomic_store_explicit(slot, 0, memory_order_relaxed);
  }
}
