#include "signal/record.h"

#include <linux/futex.h>
#include <linux/prctl.h>

/* A thread's name is cached for 1/64 of its sampled time, and for 8 ms at most. Once the name has
 * changed it is read for every sample, so only the first renaming can show late. */
enum { SAMPLED_PER_NAME_AGE = 64, NAME_MAX_AGE_NS = 8000000 };

typedef uint64_t word __attribute__((may_alias));

struct recorder recorder;

/* The release pairs with the load that opens each pass of the collector. */
void record_wake_collector(void) {
  atomic_fetch_add_explicit(&recorder.wakes, 1, memory_order_release);
  machine_syscall(SYS_futex, (long)&recorder.wakes, FUTEX_WAKE_PRIVATE, 1, 0);
}

void record_note_modules(void) {
  const size_t count = module_count();
  size_t id = atomic_load_explicit(&recorder.modules_seen, memory_order_relaxed) + 1;
  while (id <= count && (module_by_id(id) == NULL || module_by_id(id)->is_permanent))
    id++;
  if (id <= count)
    record_wake_collector();
}

static void write_frames(struct record *record, const struct walker *walker) {
  uint64_t *frames = (uint64_t *)((uint8_t *)record + record_head_size(record->labels_size));
  const struct walk_frame *walked = walk_frames(walker);
  for (uint32_t i = 0; i < walker->depth; i++)
    frames[i] = walked[i].frame;
  record->depth = (uint16_t)walker->depth;
}

static void write_labels(struct record *record, const struct label_text *labels) {
  record->labels_size = labels != NULL ? (uint16_t)labels->size : 0;
  for (size_t i = 0; i * sizeof(word) < record->labels_size; i++)
    ((word *)(record + 1))[i] = ((const word *)labels->bytes)[i];
}

/* Reads the thread's name only when it is due, since prctl would be a third of a sample's cost. */
static void refresh_name(struct known_name *name, int64_t weight_ns, enum record_kind kind) {
  const bool is_first = atomic_load_explicit(&name->is_stale, memory_order_relaxed);
  name->sampled_ns += kind == RECORD_CPU ? weight_ns : 0;
  const int64_t age_ns = name->sampled_ns - name->read_at_ns;
  if (kind == RECORD_CPU && !is_first && !name->has_changed && age_ns < NAME_MAX_AGE_NS &&
      age_ns < name->sampled_ns / SAMPLED_PER_NAME_AGE)
    return;
  uint64_t now[] = {0, 0};
  machine_syscall(SYS_prctl, PR_GET_NAME, (long)now, 0, 0);
  name->has_changed |= !is_first && (now[0] != name->words[0] || now[1] != name->words[1]);
  name->words[0] = now[0];
  name->words[1] = now[1];
  name->read_at_ns = name->sampled_ns;
  atomic_store_explicit(&name->is_stale, false, memory_order_relaxed);
}

static void write_name(struct record *record, struct known_name *name) {
  const bool is_wanted = atomic_load_explicit(&recorder.wants_names, memory_order_relaxed);
  if (is_wanted)
    refresh_name(name, record->weight_ns, record->kind);
  else
    atomic_store_explicit(&name->is_stale, true, memory_order_relaxed);
  for (size_t i = 0; i < THREAD_NAME_SIZE / sizeof(word); i++)
    ((word *)record->thread_name)[i] = is_wanted ? name->words[i] : 0;
}

static enum walk_result walk(struct thread_slot *slot, const ucontext_t *context) {
  const struct registers registers = machine_registers(context);
  if (UNLIKELY(!slot->stack_examined))
    thread_slot_examine_stack(slot);
  struct stack_view view = stack_view_live(&slot->stack, registers.sp);
  slot->walker.context = context;
  return walk_stack(&slot->walker, &registers, &view);
}

void record_sample(struct thread_slot *slot, const ucontext_t *context, int64_t weight_ns,
                   enum record_kind kind) {
  bool (*filter)(void) = atomic_load_explicit(&recorder.filter, memory_order_relaxed);
  const bool has_passed_filter = filter != NULL && kind != RECORD_ANSWER && filter();
  const enum walk_result result = walk(slot, context);
  const struct label_block *block = atomic_load_explicit(&slot->labels, memory_order_acquire);
  const struct label_text *labels = block != NULL ? label_block_text(block) : NULL;
  const size_t size =
      record_head_size(labels != NULL ? labels->size : 0) + slot->walker.depth * sizeof(uint64_t);
  struct ring *ring = atomic_load_explicit(&recorder.ring, memory_order_acquire);
  if (ring == NULL)
    return;
  struct ring_slot room;
  if (UNLIKELY(!atomic_load_explicit(&recorder.has_recorded, memory_order_relaxed)))
    atomic_store_explicit(&recorder.has_recorded, true, memory_order_relaxed);
  if (!ring_claim(ring, size, &room)) {
    if (kind == RECORD_CPU)
      ring_count_lost(ring, (uint64_t)weight_ns);
    else
      atomic_fetch_add_explicit(&recorder.lost_wall_ns, weight_ns, memory_order_relaxed);
    return;
  }
  struct record *record = room.data;
  record->weight_ns = weight_ns;
  record->is_truncated = result == WALK_TRUNCATED;
  record->kind = (uint8_t)kind;
  record->has_passed_filter = has_passed_filter;
  record->thread_index = slot->index;
  record->tid = atomic_load_explicit(&slot->tid, memory_order_relaxed);
  record->pool = weight_pool(&slot->account);
  write_labels(record, labels);
  write_name(record, &slot->name);
  write_frames(record, &slot->walker);
  if (ring_publish(ring, &room))
    record_wake_collector();
  else
    record_note_modules();
}
