/* Finds the unwinding rule for an address.
 *
 * Only the collector adds modules and chunks (release); any handler reads them (acquire). Nothing
 * is ever removed. A code_module means "this build at this address", so when a library is replaced,
 * its old entry just stops matching: the loader says what is mapped at an address, and a word of
 * the build id says which entry that is.
 *
 * The cache holds the common rules of modules that cannot be unloaded, so it never goes stale. A
 * cache entry is one word that carries its own key, so any handler may write it (relaxed). */
#ifndef CPUPROF_SIGNAL_CODE_MAP_H
#define CPUPROF_SIGNAL_CODE_MAP_H

#include "signal/rule.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { CODE_MAX_MODULES = 8192, CODE_MODULE_SLOTS = 2 * CODE_MAX_MODULES };
enum { CODE_CACHE_SHIFT = 13, CODE_CACHE_SIZE = 1 << CODE_CACHE_SHIFT };

struct code_module {
  uintptr_t map_start;            /* as the loader reports it */
  uintptr_t text_start, text_end; /* text_start is a multiple of RULE_CHUNK_SIZE */
  _Atomic(const struct rule_chunk *) *chunks;
  uintptr_t fingerprint_address; /* a word that tells this build from others */
  uint32_t fingerprint;
  uint16_t id; /* from 1 */
  bool permanent;
  /* Without a build id the fingerprint is weak, and the entry holds only until the next unload. */
  bool has_weak_fingerprint;
  _Atomic uint32_t confirmed_at_unloads;
};

struct dl_find_object;

struct code_map {
  _Atomic uint64_t cache[CODE_CACHE_SIZE]; /* first, which saves a walk one addition a frame */
  int (*find_object)(void *address, struct dl_find_object *result); /* glibc's, signal-safe */
  uintptr_t fiber_entry;           /* the return address that makecontext gives a new stack */
  _Atomic uintptr_t signal_return; /* aarch64's trampoline, which any handler may note (relaxed) */
  _Atomic uint32_t unloads;        /* calls of dlclose that we have seen */
  _Atomic bool full;               /* no more modules can be added: guess in unknown ones */
  _Atomic(struct code_module *) modules[CODE_MODULE_SLOTS]; /* open addressing by map_start */
};

extern struct code_map code_map;

static inline size_t code_module_slot(uintptr_t map_start, size_t attempt) {
  return ((map_start * 0x9e3779b97f4a7c15U >> 40) + attempt) % CODE_MODULE_SLOTS;
}

/* A frame is an address with, above its 48 bits, the id of its module if that can be unloaded. */
enum { FRAME_MODULE_SHIFT = 48 };

static inline uintptr_t frame_address(uint64_t frame) {
  return frame & ((UINT64_C(1) << FRAME_MODULE_SHIFT) - 1);
}

static inline uint16_t profile_module_id(uint64_t frame) {
  return (uint16_t)(frame >> FRAME_MODULE_SHIFT);
}

/* A cache entry, from its lowest bit: 1 bit set for RULE_FP, 2 spare bits, 10 of cfa_offset / 8,
 * 8 of ra_slot, 8 of fp_slot, and the 35 bits of the address that do not pick the entry. A frame
 * of no size stands for RULE_END. */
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

/* What one walk has learned about modules. Zero it before the walk. */
struct code_lookup {
  const struct code_module *module; /* of the last address; NULL for a cached rule or no module */
  const struct code_module *recent[2];
  bool urgent; /* RULE_MISSING is for a module that may be gone soon, or is not known yet */
};

struct rule code_map_rule(struct code_lookup *lookup, uintptr_t address);

/* The module that is mapped at `map_start` now, or NULL if it is not in the map. */
struct code_module *code_map_module(uintptr_t map_start);

#endif
