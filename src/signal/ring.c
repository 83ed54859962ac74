#include "signal/ring.h"

static const struct size_class {
  uint32_t slot_size, slots, wake_at;
} classes[RING_CLASSES] = {
    {1 << 10, 4096, 256}, /* a stack of the usual depth */
    {2560, 1024, 128},    /* a compiler's */
    {10 << 10, 256, 32},  /* the deepest */
};

static size_t class_offset(unsigned size_class) {
  size_t offset = 0;
  for (unsigned i = 0; i < size_class; i++)
    offset += (size_t)classes[i].slot_size * classes[i].slots;
  return offset;
}

size_t ring_size(void) { return sizeof(struct ring) + class_offset(RING_CLASSES); }

static struct ring_slot slot_at(struct ring *ring, unsigned size_class, unsigned index) {
  const size_t size = classes[size_class].slot_size;
  return (struct ring_slot){ring->memory + class_offset(size_class) + index * size, size,
                            (uint16_t)size_class, (uint16_t)index};
}

static bool claim_in_class(struct ring *ring, unsigned size_class, struct ring_slot *slot) {
  const unsigned slots = classes[size_class].slots;
  for (unsigned word = 0; word * 64 < slots; word++) {
    _Atomic uint64_t *taken = &ring->words[size_class][word].taken;
    /* `seen` only gains bits, so this ends after 64 tries at most. */
    uint64_t seen = atomic_load_explicit(taken, memory_order_relaxed);
    while (seen != UINT64_MAX) {
      const unsigned bit = (unsigned)__builtin_ctzll(~seen);
      if (word * 64 + bit >= slots)
        return false;
      const uint64_t before =
          atomic_fetch_or_explicit(taken, UINT64_C(1) << bit, memory_order_acquire);
      if ((before >> bit & 1) == 0) {
        *slot = slot_at(ring, size_class, word * 64 + bit);
        return true;
      }
      seen |= before;
    }
  }
  return false;
}

bool ring_claim(struct ring *ring, size_t size, struct ring_slot *slot) {
  for (unsigned i = 0; i < RING_CLASSES; i++)
    if (classes[i].slot_size >= size && claim_in_class(ring, i, slot))
      return true;
  return false;
}

bool ring_publish(struct ring *ring, const struct ring_slot *slot) {
  atomic_fetch_or_explicit(&ring->words[slot->size_class][slot->index / 64].ready,
                           UINT64_C(1) << slot->index % 64, memory_order_release);
  return slot->index >= classes[slot->size_class].wake_at;
}

/* Plain counters, which order nothing. */
bool ring_is_half_full(const struct ring *ring) {
  return atomic_load_explicit(&ring->words[0][classes[0].slots / 2 / 64].taken,
                              memory_order_relaxed) != 0;
}

void ring_count_lost(struct ring *ring, uint64_t weight_ns) {
  atomic_fetch_add_explicit(&ring->lost_ns, weight_ns, memory_order_relaxed);
  atomic_fetch_add_explicit(&ring->lost_count, 1, memory_order_relaxed);
}

size_t ring_drain(struct ring *ring, void (*use)(const struct ring_slot *slot, void *context),
                  void *context) {
  size_t count = 0;
  for (unsigned size_class = 0; size_class < RING_CLASSES; size_class++) {
    for (unsigned word = 0; word * 64 < classes[size_class].slots; word++) {
      _Atomic uint64_t *ready = &ring->words[size_class][word].ready;
      if (atomic_load_explicit(ready, memory_order_relaxed) == 0)
        continue;
      for (uint64_t bits = atomic_exchange_explicit(ready, 0, memory_order_acquire); bits != 0;
           bits &= bits - 1, count++) {
        const unsigned bit = (unsigned)__builtin_ctzll(bits);
        const struct ring_slot slot = slot_at(ring, size_class, word * 64 + bit);
        use(&slot, context);
        atomic_fetch_and_explicit(&ring->words[size_class][word].taken, ~(UINT64_C(1) << bit),
                                  memory_order_release);
      }
    }
  }
  return count;
}

size_t ring_watch(struct ring *ring, struct ring_suspects *suspects, bool frees) {
  size_t count = 0;
  for (unsigned size_class = 0; size_class < RING_CLASSES; size_class++) {
    for (unsigned word = 0; word * 64 < classes[size_class].slots; word++) {
      _Atomic uint64_t *taken = &ring->words[size_class][word].taken;
      const uint64_t open =
          atomic_load_explicit(taken, memory_order_relaxed) &
          ~atomic_load_explicit(&ring->words[size_class][word].ready, memory_order_relaxed);
      const uint64_t stuck = suspects->words[size_class][word] & open;
      suspects->words[size_class][word] = frees ? open & ~stuck : stuck;
      if (frees && stuck != 0)
        atomic_fetch_and_explicit(taken, ~stuck, memory_order_release);
      for (uint64_t bits = frees ? stuck : 0; bits != 0; bits &= bits - 1)
        count++;
    }
  }
  return count;
}
