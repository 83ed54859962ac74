/* Carries records from signal handlers to the collector.
 *
 * Any thread may write; only one thread at a time reads. Slots come in a few sizes, and each has a
 * bit in `taken` and in `ready`. A writer sets a clear `taken` bit (acquire, pairing with the
 * reader's clearing of it), fills the slot, and sets the `ready` bit (release). The reader swaps
 * out the `ready` bits (acquire), uses those slots and clears their `taken` bits (release). It
 * passes over slots that are being filled, so a preempted writer delays nobody, and records may
 * arrive out of order. Writers take the lowest free slot, which keeps few pages resident. A writer
 * that finds none adds its weight to the lost counts. */
#ifndef CPUPROF_SIGNAL_RING_H
#define CPUPROF_SIGNAL_RING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RING_CLASSES = 3, RING_MAX_WORDS = 64 };

/* It is ring_size() bytes of zeros at first, and holds no pointer, so processes can share one. */
struct ring {
  _Atomic uint64_t lost_count, lost_ns;
  struct {
    _Atomic uint64_t taken, ready;
  } words[RING_CLASSES][RING_MAX_WORDS];
  _Alignas(64) uint8_t memory[];
};

struct ring_slot {
  void *data;
  size_t capacity;
  uint16_t size_class, index;
};

size_t ring_size(void);

/* Takes the smallest free slot of at least `size` bytes. False if there is none. */
bool ring_claim(struct ring *ring, size_t size, struct ring_slot *slot);

/* Hands a filled slot to the reader. True if the ring has filled enough to wake the reader. */
bool ring_publish(struct ring *ring, const struct ring_slot *slot);

/* Whether half of the smallest slots may be taken. */
bool ring_is_half_full(const struct ring *ring);

void ring_count_lost(struct ring *ring, uint64_t weight_ns);

/* The slots that have been taken, and not published, at every look since some moment. */
struct ring_suspects {
  uint64_t words[RING_CLASSES][RING_MAX_WORDS];
};

/* For a ring whose writers may die; call it after each drain. With `frees`, it frees the suspects,
 * returns their number, and begins again. */
size_t ring_watch(struct ring *ring, struct ring_suspects *suspects, bool frees);

/* Passes each published slot to `use`, once, and frees it. Returns how many there were. */
size_t ring_drain(struct ring *ring, void (*use)(const struct ring_slot *slot, void *context),
                  void *context);

#endif
