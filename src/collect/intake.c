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

static void use_slot(const struct ring_slot *slot, void *context) {
  const struct intake_takers *takers = context;
  const struct record *record = slot->data;
  if (record->kind == RECORD_SPAN) {
    takers->span((const struct span_record *)(record + 1));
  } else {
    const struct taken_sample sample = taken_sample_of(record);
    takers->sample(&sample);
  }
}

void intake_drain(struct intake_takers takers) {
  if (ring != NULL)
    ring_drain(ring, use_slot, &takers);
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
