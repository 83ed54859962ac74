#include "base/hash.h"

#include "base/memory.h"

#include <string.h>

enum { INDEX_MIN_SLOTS = 16 };

static uint64_t word_load(const uint8_t *bytes, size_t size) {
  uint64_t word = 0;
  memcpy(&word, bytes, size);
  return word;
}

/* Hashes in two independent lanes, so that one multiplication need not wait for the other. */
uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed) {
  const uint8_t *at = bytes;
  uint64_t even = hash_word(seed), odd = hash_word(~(uint64_t)size);
  for (; size > 16; size -= 16, at += 16) {
    even = hash_word(even ^ word_load(at, 8));
    odd = hash_word(odd ^ word_load(at + 8, 8));
  }
  if (size >= 8) {
    even ^= word_load(at, 8);
    odd ^= word_load(at + size - 8, 8);
  } else if (size >= 4) {
    even ^= word_load(at, 4) << 32 | word_load(at + size - 4, 4);
  } else if (size > 0) {
    even ^= (uint64_t)at[0] << 16 | (uint64_t)at[size / 2] << 8 | at[size - 1];
  }
  return hash_word(hash_word(even) + odd);
}

static void slot_place(struct hash_index *index, struct hash_slot slot) {
  uint32_t at = slot.hash & index->mask;
  while (index->slots[at].item_plus_one != 0)
    at = (at + 1) & index->mask;
  index->slots[at] = slot;
}

static size_t index_slot_count(const struct hash_index *index) {
  return index->slots != NULL ? (size_t)index->mask + 1 : 0;
}

static bool index_grow(struct hash_index *index) {
  const size_t old_count = index_slot_count(index);
  const size_t new_count = old_count > 0 ? old_count * 2 : INDEX_MIN_SLOTS;
  if (new_count - 1 > UINT32_MAX)
    return false;
  struct hash_index grown = {memory_alloc(new_count * sizeof(struct hash_slot)),
                             (uint32_t)(new_count - 1), index->count};
  if (grown.slots == NULL)
    return false;
  for (size_t i = 0; i < old_count; i++)
    if (index->slots[i].item_plus_one != 0)
      slot_place(&grown, index->slots[i]);
  memory_free(index->slots);
  *index = grown;
  return true;
}

bool hash_index_add(struct hash_index *index, uint64_t hash, uint32_t item) {
  if ((index->slots == NULL || index->count > index->mask / 2) && !index_grow(index))
    return false;
  slot_place(index, (struct hash_slot){(uint32_t)hash, item + 1});
  index->count++;
  return true;
}

bool hash_index_copy(struct hash_index *copy, const struct hash_index *index) {
  *copy = (struct hash_index){0};
  if (index->slots == NULL)
    return true;
  const size_t size = index_slot_count(index) * sizeof(struct hash_slot);
  struct hash_slot *slots = memory_alloc(size);
  if (slots == NULL)
    return false;
  memcpy(slots, index->slots, size);
  *copy = (struct hash_index){slots, index->mask, index->count};
  return true;
}

void hash_index_free(struct hash_index *index) {
  memory_free(index->slots);
  *index = (struct hash_index){0};
}
