#include "source/heap/heap_live.h"

#include "base/hash.h"
#include "base/memory.h"

/* At most half of the slots are used, so at most one count in 16 is not 0. */
enum { FIRST_SLOT_BITS = 10, FILTER_EXTRA_BITS = 3 };

/* Open addressing with a linear search. An empty slot has the address 0. */
struct heap_slots {
  size_t mask;
  struct heap_block *blocks;
  const void *outgrown_slots, *outgrown_filter; /* kept in reach, for leak checkers */
  _Atomic uintptr_t addresses[];
};

static uintptr_t address_at(const struct heap_slots *slots, size_t slot) {
  return atomic_load_explicit(&slots->addresses[slot], memory_order_relaxed);
}

/* The slot of the address, or else the empty one where it belongs. */
static size_t slot_find(const struct heap_slots *slots, uintptr_t address) {
  size_t slot = hash_word(address) & slots->mask;
  for (size_t step = 0; step < slots->mask; step++, slot = (slot + 1) & slots->mask) {
    const uintptr_t found = address_at(slots, slot);
    if (found == address || found == 0)
      break;
  }
  return slot;
}

static void slot_set(struct heap_slots *slots, size_t slot, uintptr_t address,
                     const struct heap_block *block) {
  atomic_store_explicit(&slots->addresses[slot], address, memory_order_relaxed);
  slots->blocks[slot] = *block;
}

/* A count that reaches its limit stays there. */
static void filter_change(struct heap_filter *filter, uintptr_t address, int change) {
  _Atomic uint8_t *count = &filter->counts[heap_hash(address) >> filter->shift];
  const uint8_t before = atomic_load_explicit(count, memory_order_relaxed);
  if (before != UINT8_MAX)
    atomic_store_explicit(count, (uint8_t)(before + change), memory_order_relaxed);
}

static void insert(struct heap_slots *slots, struct heap_filter *filter, uintptr_t address,
                   const struct heap_block *block) {
  slot_set(slots, slot_find(slots, address), address, block);
  filter_change(filter, address, 1);
}

static struct heap_slots *grow(struct heap_live *live, struct heap_slots *old) {
  const unsigned bits =
      old != NULL ? (unsigned)__builtin_popcountl(old->mask) + 1 : FIRST_SLOT_BITS;
  const size_t count = (size_t)1 << bits;
  struct heap_slots *slots = memory_alloc(sizeof *slots + count * sizeof(uintptr_t));
  struct heap_block *blocks = memory_alloc(count * sizeof *blocks);
  struct heap_filter *filter = memory_alloc(sizeof *filter + (count << FILTER_EXTRA_BITS));
  if (slots == NULL || blocks == NULL || filter == NULL) {
    memory_free(slots);
    memory_free(blocks);
    memory_free(filter);
    return NULL;
  }
  *slots = (struct heap_slots){count - 1, blocks, old, live->filter};
  filter->shift = 64 - bits - FILTER_EXTRA_BITS;
  if (old != NULL) {
    for (size_t slot = 0; slot <= old->mask; slot++)
      if (address_at(old, slot) != 0)
        insert(slots, filter, address_at(old, slot), &old->blocks[slot]);
    memory_free(old->blocks);
  }
  live->filter = filter;
  atomic_store_explicit(&live->slots, slots, memory_order_release); /* to heap_live_may_hold */
  return slots;
}

/* Adding moves nothing that a search could be looking for, so it leaves the version alone. */
bool heap_live_add(struct heap_live *live, uintptr_t address, const struct heap_block *block) {
  struct heap_slots *slots = atomic_load_explicit(&live->slots, memory_order_relaxed);
  if (slots == NULL || live->count > slots->mask / 2)
    slots = grow(live, slots);
  if (slots == NULL)
    return false;
  insert(slots, live->filter, address, block);
  live->count++;
  return true;
}

/* Moves later entries back, so that none lies beyond a gap. */
static void slot_clear(struct heap_slots *slots, size_t gap) {
  for (size_t slot = (gap + 1) & slots->mask; address_at(slots, slot) != 0;
       slot = (slot + 1) & slots->mask) {
    const uintptr_t address = address_at(slots, slot);
    if (((slot - hash_word(address)) & slots->mask) >= ((slot - gap) & slots->mask)) {
      slot_set(slots, gap, address, &slots->blocks[slot]);
      gap = slot;
    }
  }
  atomic_store_explicit(&slots->addresses[gap], 0, memory_order_relaxed);
}

bool heap_live_remove(struct heap_live *live, uintptr_t address, struct heap_block *block) {
  struct heap_slots *slots = atomic_load_explicit(&live->slots, memory_order_relaxed);
  if (slots == NULL || address == 0)
    return false;
  const size_t slot = slot_find(slots, address);
  if (address_at(slots, slot) != address)
    return false;
  *block = slots->blocks[slot];
  atomic_fetch_add_explicit(&live->version, 1, memory_order_relaxed);
  atomic_thread_fence(memory_order_release); /* pairs with the fence in heap_live_may_hold */
  slot_clear(slots, slot);
  atomic_fetch_add_explicit(&live->version, 1, memory_order_release);
  filter_change(live->filter, address, -1);
  live->count--;
  return true;
}

bool heap_live_may_hold(const struct heap_live *live, uintptr_t address) {
  const uint64_t version = atomic_load_explicit(&live->version, memory_order_acquire);
  const struct heap_slots *slots = atomic_load_explicit(&live->slots, memory_order_acquire);
  if (slots == NULL || address == 0)
    return false;
  const bool is_found = address_at(slots, slot_find(slots, address)) == address;
  atomic_thread_fence(memory_order_acquire);
  return is_found || version % 2 != 0 ||
         version != atomic_load_explicit(&live->version, memory_order_relaxed);
}
