#include "signal/code_map.h"

#include "base/bulky.h"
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

static bool find_row(struct code_lookup *lookup, const struct module *module, uintptr_t address) {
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

bool code_map_row(struct code_lookup *lookup, uintptr_t address) {
  const struct module *module = find_module(lookup, address);
  return module != NULL && find_row(lookup, module, address);
}

static struct rule evaluate(struct code_lookup *lookup, uintptr_t address) {
  if (find_row(lookup, lookup->module, address))
    return cfi_rule(&lookup->space->cfi);
  if (address >= go_table.text && address < go_table.text_end)
    return go_table_rule(&go_table, address);
  uint8_t *code = lookup->space->buffer;
  const uintptr_t start = address - address % STUB_SIZE;
  const size_t size = may_vanish(lookup, lookup->module) ? safe_read(code, start, STUB_SIZE)
                                                         : safe_read_own(code, start, STUB_SIZE);
  return size == STUB_SIZE ? stub_rule(code, address - start) : (struct rule){.kind = RULE_GUESS};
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
    return (struct rule){.kind = RULE_GUESS};
  uintptr_t key = address;
  if (!module->is_permanent) {
    enum { OFFSET_BITS = 34 };
    key = ((uintptr_t)(module->id - 1) << OFFSET_BITS) + (address - module->text_start);
    slot = &code_map.unloadable_cache[(key + (uintptr_t)module->id * 1021) % CODE_CACHE_SIZE];
    if (find_kept(slot, key, &rule))
      return rule;
  }
  rule = evaluate(lookup, address);
  if (!may_vanish(lookup, module) || module_is_current(module))
    keep_rule(slot, key, rule);
  return rule;
}
