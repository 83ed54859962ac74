#include "collect/intake.h"

#include "signal/record.h"
#include "unwind/unwinder.h"

#include <string.h>
#include <sys/mman.h>

/* In each large size class, slots past this offset give their pages back after use. Earlier slots
 * suffice until the collector is woken, and keep theirs: page faults in the handler are slow. */
enum { RESIDENT_BYTES = 1536 << 10, SMALL_SLOT_BYTES = 16 << 10 };

bool intake_prepare(void) {
  if (recorder.ring.memory != NULL)
    return true;
  void *memory = mmap(NULL, ring_memory_size(), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    return false;
  madvise(memory, ring_memory_size(), MADV_NOHUGEPAGE);
  /* Without WIPEONFORK, each fork would make the ring copy-on-write, and the next writes fault. */
  madvise(memory, ring_memory_size(), MADV_WIPEONFORK);
  recorder.ring.memory = memory;
  return true;
}

struct walked_stack intake_walk_copy(const struct stack_copy *copy) {
  static struct walker walker;
  static uint64_t frames[WALK_MAX_DEPTH];
  const enum walk_result result = unwinder_finish(&walker, copy);
  for (uint32_t i = 0; i < walker.depth; i++)
    frames[i] = walk_frames(&walker)[i].frame;
  return (struct walked_stack){frames, walker.depth, result != WALK_COMPLETE};
}

struct delivery {
  void (*deliver)(const struct taken_sample *sample);
};

static void use_slot(const struct ring_slot *slot, void *context) {
  const struct delivery *delivery = context;
  const struct record *record = slot->data;
  static const char *const states[] = {NULL, "running", "waiting", NULL};
  const void *body = (const uint8_t *)record + record_head_size(record->labels_size);
  struct taken_sample sample = {.stack = {body, record->depth, record->result == WALK_TRUNCATED},
                                .labels = {record->thread_name, states[record->kind],
                                           (const char *)(record + 1), record->labels_size},
                                .count = 1,
                                .weight_ns = record->weight_ns,
                                .thread_index = record->thread_index,
                                .tid = record->tid,
                                .pool = record->pool,
                                .has_passed_filter = record->has_passed_filter,
                                .is_wall = states[record->kind] != NULL,
                                .is_answer = record->kind == RECORD_ANSWER};
  if (record->result == WALK_DEFERRED) {
    sample.stack = intake_walk_copy(body);
    if (sample.stack.is_truncated) /* the copy may have ended before the missing address */
      unwinder_compile(record->missing);
  }
  delivery->deliver(&sample);
  if (slot->capacity > SMALL_SLOT_BYTES && slot->index * slot->capacity >= RESIDENT_BYTES)
    madvise(slot->data, slot->capacity, MADV_DONTNEED);
}

void intake_drain(void (*deliver)(const struct taken_sample *sample)) {
  ring_drain(&recorder.ring, use_slot, &(struct delivery){deliver});
}

/* A handler adds the weight and the count in turn, so a count may come one call late. */
struct lost_samples intake_take_lost(void) {
  return (struct lost_samples){
      (int64_t)atomic_exchange_explicit(&recorder.ring.lost_count, 0, memory_order_relaxed),
      (int64_t)atomic_exchange_explicit(&recorder.ring.lost_ns, 0, memory_order_relaxed),
      atomic_exchange_explicit(&recorder.lost_wall_ns, 0, memory_order_relaxed)};
}

void intake_reset(void) {
  uint8_t *memory = recorder.ring.memory;
  if (memory == NULL)
    return;
  atomic_store_explicit(&recorder.has_recorded, false, memory_order_relaxed);
  memset(&recorder.ring, 0, sizeof recorder.ring);
  recorder.ring.memory = memory;
}
