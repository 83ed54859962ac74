#include "signal/code_map.h"

#include "signal/machine.h"
#include "signal/safe_read.h"

#include <dlfcn.h>

struct code_map code_map;

static bool module_is_mapped(const struct code_module *module) {
  if (module->permanent)
    return true;
  if (module->has_weak_fingerprint &&
      atomic_load_explicit(&module->confirmed_at_unloads, memory_order_relaxed) !=
          atomic_load_explicit(&code_map.unloads, memory_order_relaxed))
    return false;
  return safe_read_equals(module->fingerprint_address, module->fingerprint);
}

struct code_module *code_map_module(uintptr_t map_start) {
  for (size_t attempt = 0; attempt < CODE_MODULE_SLOTS; attempt++) {
    struct code_module *module = atomic_load_explicit(
        &code_map.modules[code_module_slot(map_start, attempt)], memory_order_acquire);
    if (module == NULL || (module->map_start == map_start && module_is_mapped(module)))
      return module;
  }
  return NULL;
}

static bool module_holds(const struct code_module *module, uintptr_t address) {
  return module != NULL && address >= module->text_start && address < module->text_end;
}

/* Sets lookup->module. False if the loader knows a module there that we do not. */
static bool find_module(struct code_lookup *lookup, uintptr_t address) {
  for (size_t i = 0; i < 2; i++) {
    if (module_holds(lookup->recent[i], address)) {
      lookup->module = lookup->recent[i];
      return true;
    }
  }
  struct dl_find_object object;
  if (code_map.find_object((void *)address, &object) != 0)
    return true;
  const struct code_module *module = code_map_module((uintptr_t)object.dlfo_map_start);
  if (module == NULL)
    return atomic_load_explicit(&code_map.full, memory_order_relaxed);
  if (module_holds(module, address)) {
    lookup->recent[1] = lookup->recent[0];
    lookup->recent[0] = lookup->module = module;
  }
  return true;
}

static struct rule chunk_rule(const struct rule_chunk *chunk, uintptr_t offset) {
  const struct rule *first = chunk->rules;
  for (uint32_t count = chunk->count; count > 1;) {
    const uint32_t half = count / 2;
    first += first[half].start <= offset ? half : 0;
    count -= half;
  }
  return *first;
}

/* Whether a step by this rule reads only between its base register and its CFA. */
static bool is_self_contained(struct rule rule) {
  return (rule.kind == RULE_SP || rule.kind == RULE_FP) &&
         (MACHINE_HAS_LR ? rule.ra_slot != 0 : rule.ra_slot == 1) &&
         8 * rule.ra_slot <= rule.cfa_offset && 8 * rule.fp_slot <= rule.cfa_offset;
}

static void cache_rule(uintptr_t address, struct rule rule) {
  if (rule.kind == RULE_END)
    rule = (struct rule){.kind = RULE_END};
  else if (!is_self_contained(rule) || (rule.cfa_offset & ~CODE_CACHE_CFA_MASK) != 0 ||
           rule.ra_slot > UINT8_MAX || rule.fp_slot > UINT8_MAX)
    return;
  const uint64_t entry = code_cache_rule_bits(rule) | address >> CODE_CACHE_SHIFT
                                                                     << CODE_CACHE_KEY_SHIFT;
  atomic_store_explicit(code_cache_slot(address), entry, memory_order_relaxed);
}

/* On aarch64 the trampoline is two instructions without CFI. */
static bool is_in_signal_return(uintptr_t address) {
  const uintptr_t start =
      MACHINE_HAS_LR ? atomic_load_explicit(&code_map.signal_return, memory_order_relaxed) : 0;
  return start != 0 && address + 1 - start <= 8;
}

struct rule code_map_rule(struct code_lookup *lookup, uintptr_t address) {
  uint64_t entry;
  lookup->module = NULL;
  if (code_cache_find(address, &entry) && entry != 0)
    return (entry & CODE_CACHE_CFA_MASK) != 0 ? code_cache_rule(entry)
                                              : (struct rule){.kind = RULE_END};
  /* Fiber entry and signal return follow no call, so the byte before each is unrelated code. */
  if (address + 1 == code_map.fiber_entry)
    return (struct rule){.kind = RULE_END};
  if (is_in_signal_return(address))
    return (struct rule){.kind = RULE_SIGNAL};

  if (!find_module(lookup, address)) {
    lookup->urgent = true;
    return (struct rule){.kind = RULE_MISSING};
  }
  const struct code_module *module = lookup->module;
  if (module == NULL)
    return (struct rule){.kind = RULE_GUESS};

  const uintptr_t offset = address - module->text_start;
  const struct rule_chunk *chunk =
      atomic_load_explicit(&module->chunks[offset >> RULE_CHUNK_SHIFT], memory_order_acquire);
  if (chunk == NULL) {
    lookup->urgent = !module->permanent;
    return (struct rule){.kind = RULE_MISSING};
  }
  const struct rule rule = chunk_rule(chunk, offset % RULE_CHUNK_SIZE);
  if (module->permanent)
    cache_rule(address, rule);
  return rule;
}
