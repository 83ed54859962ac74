#include "collect/intake.h"

#include "signal/record.h"

#include <string.h>
#include <sys/mman.h>

static struct ring *ring;

bool intake_prepare(void) {
  if (ring != NULL)
    return true;
  void *memory = mmap(NULL, ring_size(), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    return false;
  madvise(memory, ring_size(), MADV_NOHUGEPAGE);
  /* Otherwise each fork would make the next writes to it fault. */
  madvise(memory, ring_size(), MADV_WIPEONFORK);
  ring = memory;
  atomic_store_explicit(&recorder.ring, ring, memory_order_release);
  return true;
}

struct delivery {
  void (*deliver)(const struct taken_sample *sample);
};

static void use_slot(const struct ring_slot *slot, void *context) {
  const struct delivery *delivery = context;
  const struct taken_sample sample = taken_sample_of(slot->data);
  delivery->deliver(&sample);
}

void intake_drain(void (*deliver)(const struct taken_sample *sample)) {
  if (ring != NULL)
    ring_drain(ring, use_slot, &(struct delivery){deliver});
}

/* A handler adds the weight and the count in turn, so a count may come one call late. */
struct lost_samples intake_take_lost(void) {
  if (ring == NULL)
    return (struct lost_samples){0, 0, 0};
  return (struct lost_samples){
      (int64_t)atomic_exchange_explicit(&ring->lost_count, 0, memory_order_relaxed),
      (int64_t)atomic_exchange_explicit(&ring->lost_ns, 0, memory_order_relaxed),
      atomic_exchange_explicit(&recorder.lost_wall_ns, 0, memory_order_relaxed)};
}

void intake_reset(void) {
  if (ring == NULL)
    return;
  atomic_store_explicit(&recorder.has_recorded, false, memory_order_relaxed);
  memset(ring, 0, sizeof *ring);
}
