/* Finds the rule for an address: in a cache, or else by evaluating its module's CFI or its code.
 *
 * An entry of a cache is one word that carries its own key, so any handler may write it (relaxed).
 * The key is the address in a module that cannot be unloaded, and otherwise the module's id and the
 * offset in it. Neither ever goes stale. */
#ifndef CPUPROF_SIGNAL_CODE_MAP_H
#define CPUPROF_SIGNAL_CODE_MAP_H

#include "signal/epilogue.h"
#include "signal/module.h"

enum { CODE_CACHE_SHIFT = 13, CODE_CACHE_SIZE = 1 << CODE_CACHE_SHIFT };

/* The CFI that a module has only in its file, or that has no index in memory. */
struct module_tables {
  uintptr_t bias; /* from link-time addresses to ours */
  struct cfi_table eh, debug;
};

struct code_map {
  _Atomic uint64_t cache[CODE_CACHE_SIZE]; /* first, which saves a walk one addition a frame */
  _Atomic uint64_t unloadable_cache[CODE_CACHE_SIZE];
  _Atomic bool wants_tables;       /* some module does; relaxed */
  _Atomic uintptr_t signal_return; /* aarch64's trampoline, which any handler may note (relaxed) */
};

extern struct code_map code_map;

/* A cache entry, from its lowest bit: 1 bit set for RULE_FP, 2 spare bits, 10 of cfa_offset / 8,
 * 8 of ra_slot, 8 of fp_slot, and the 35 bits of the address that do not pick the entry. A frame
 * of no size stands for a rule that has no numbers, whose kind plus one is in place of ra_slot. */
enum { CODE_CACHE_KEY_SHIFT = 29, CODE_CACHE_CFA_MASK = 0x1ff8 };

/* Indexed by address + 1, the return address that a walk just loaded, to save a cycle a frame. */
static inline _Atomic uint64_t *code_cache_slot(uintptr_t address) {
  return &code_map.cache[(address + 1) % CODE_CACHE_SIZE];
}

/* Sets *entry and says whether it is for this address. An empty entry matches only addresses below
 * CODE_CACHE_SIZE, and reads as a frame of no size, which no walk accepts. */
static inline bool code_cache_find(uintptr_t address, uint64_t *entry) {
  *entry = atomic_load_explicit(code_cache_slot(address), memory_order_relaxed);
  return *entry >> CODE_CACHE_KEY_SHIFT == address >> CODE_CACHE_SHIFT;
}

static inline uint64_t code_cache_rule_bits(struct rule rule) {
  return (uint64_t)(rule.kind == RULE_FP) | (uint64_t)rule.cfa_offset |
         (uint64_t)rule.ra_slot << 13 | (uint64_t)rule.fp_slot << 21;
}

static inline struct rule code_cache_rule(uint64_t entry) {
  return (struct rule){.kind = (entry & 1) ? RULE_FP : RULE_SP,
                       .cfa_offset = (int32_t)(entry & CODE_CACHE_CFA_MASK),
                       .ra_slot = (uint8_t)(entry >> 13),
                       .fp_slot = (uint8_t)(entry >> 21)};
}

/* Working space that a handler's stack lacks. Most walks never touch it. */
struct code_space {
  uint8_t buffer[SPAN_BUFFER_BYTES];
  struct all_registers registers;
  union {
    struct {
      struct cfi cfi;
      struct epilogue epilogue;
    };
    struct module_draft draft;
  };
};

/* What one walk has learned about modules. Before the walk, zero all but the first two. */
struct code_lookup {
  struct code_space *space;
  /* A module on a live stack cannot be unloaded. This says that an address may be a false one. */
  bool is_unsure;
  /* Of the frame that is asked about: its address is an instruction's, not the last byte of a call;
   * and its callee is JIT code. */
  bool is_exact, is_above_jit;
  bool is_jit;                 /* the last address is in no module */
  _Atomic uint64_t *slot;      /* in which its rule has just been kept; or NULL */
  uintptr_t read_address;      /* for which the row in `space` was made from the code; or 0 */
  const struct module *module; /* of the last address; NULL for a cached rule or no module */
  const struct module *recent[2], *readable[2];
};

struct rule code_map_rule(struct code_lookup *lookup, uintptr_t address);

/* Puts the address's row into lookup->space->cfi. False if it has none. */
bool code_map_row(struct code_lookup *lookup, uintptr_t address);

/* How a return address was found, if not by CFI. */
enum doubt { DOUBT_READ, DOUBT_FRAME_POINTER, DOUBT_NO_FRAME };

/* Whether that is fit to be believed, for the frame at `address` whose rule was found last. */
bool code_map_believes(struct code_lookup *lookup, uintptr_t address, uintptr_t return_address,
                       enum doubt doubt);

/* Drops the guesses from the caches, once a module has more rules. */
void code_map_forget_guesses(void);

#endif
