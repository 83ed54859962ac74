/* Hashing, and an index that finds the items of someone else's array by their hash. */
#ifndef CPUPROF_BASE_HASH_H
#define CPUPROF_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);

static inline uint64_t hash_word(uint64_t word) {
  __uint128_t product = (__uint128_t)(word ^ 0x2545f4914f6cdd1dU) * 0x9e3779b97f4a7c15U;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

struct hash_slot {
  uint32_t hash;
  uint32_t item_plus_one; /* 0 in an empty slot */
};

/* Zero is empty. Open addressing; items cannot be removed. */
struct hash_index {
  struct hash_slot *slots;
  uint32_t mask, count;
};

/* Steps through the items that were added with this hash; the caller compares the keys:
 *
 *   for (uint32_t probe = 0, item; hash_index_next(index, hash, &probe, &item);) */
static inline bool hash_index_next(const struct hash_index *index, uint64_t hash, uint32_t *probe,
                                   uint32_t *item) {
  while (index->slots != NULL) {
    const struct hash_slot slot = index->slots[((uint32_t)hash + (*probe)++) & index->mask];
    if (slot.item_plus_one == 0)
      break;
    if (slot.hash == (uint32_t)hash) {
      *item = slot.item_plus_one - 1;
      return true;
    }
  }
  return false;
}

/* False, with the index unchanged, when memory runs out. */
bool hash_index_add(struct hash_index *index, uint64_t hash, uint32_t item);

/* Overwrites `copy`. False, with `copy` empty, when memory runs out. */
bool hash_index_copy(struct hash_index *copy, const struct hash_index *index);
void hash_index_free(struct hash_index *index);

#endif
