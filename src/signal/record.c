#include "signal/record.h"
#include "signal/member.h"
#include "signal/perf_event.h"
#include "signal/python.h"
#include "signal/stamp.h"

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

/* A wrapper library has work of its own, which is sampled once it lets signals in again. */
static bool is_own_work(const struct thread_slot *slot) {
  if (slot->profiler_depth != NULL && *slot->profiler_depth > 0)
    return true;
  const struct walk_frame *walked = walk_frames(&slot->walker);
  for (uint32_t i = 0; i < slot->walker.depth && frame_is_own(walked[i].frame, 0); i++)
    if (frame_is_own(walked[i].frame, 1))
      return true;
  return false;
}

/* Leaves out our own frames. The kernel's time for a fork is sampled when our fork handler lets
 * signals in again, so libc's call of that is left out too. */
static void write_frames(struct record *record, size_t labels_size,
                         const struct mixed_stack *stack) {
  uint64_t *frames = (uint64_t *)((uint8_t *)record + record_head_size(labels_size));
  const struct walk_frame *walked = stack->frames;
  const uint64_t fork_frame = atomic_load_explicit(&recorder.fork_frame, memory_order_relaxed);
  uint16_t depth = 0, near_depth = 0;
  for (uint32_t i = 0; i < stack->depth; i++) {
    if (frame_is_own(walked[i].frame, 0) || (depth == 0 && i > 0 && walked[i].frame == fork_frame))
      continue;
    if (near_depth == depth && walked->sp != PYTHON_FAR_SP &&
        walked[i].sp - walked->sp < RECORD_NEAR_BYTES)
      near_depth++;
    frames[depth++] = walked[i].frame;
  }
  record->depth = depth;
  record->near_depth = near_depth < UINT8_MAX ? (uint8_t)near_depth : UINT8_MAX;
  record->sp = walked->sp;
}

static void write_labels(struct record *record, const struct label_text *labels) {
  const size_t size = labels != NULL ? labels->size : 0;
  record->labels_size = (uint16_t)size;
  for (size_t i = 0; i * sizeof(word) < size; i++)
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

static void update_name(struct known_name *name, int64_t weight_ns, enum record_kind kind) {
  if (atomic_load_explicit(&recorder.wants_names, memory_order_relaxed)) {
    refresh_name(name, weight_ns, kind);
  } else {
    name->words[0] = name->words[1] = 0;
    atomic_store_explicit(&name->is_stale, true, memory_order_relaxed);
  }
}

static enum walk_result walk(struct thread_slot *slot, const ucontext_t *context) {
  const struct registers registers = machine_registers(context);
  if (UNLIKELY(!slot->stack_examined))
    thread_slot_examine_stack(slot);
  struct stack_view view = stack_view_live(&slot->stack, registers.sp);
  slot->walker.context = context;
  return walk_stack(&slot->walker, &registers, &view);
}

/* What a record holds besides the contents of the thread's slot. */
struct sketch {
  int64_t weight_ns;
  const struct label_text *labels; /* or NULL */
  struct mixed_stack stack;
  struct python_room *python; /* or NULL */
  uint16_t size;
  uint8_t kind, flags;
};

/* It reads nothing back from the record, which other processes may be able to write. */
static void write_record(struct record *record, const struct thread_slot *slot,
                         const struct sketch *sketch) {
  record->weight_ns = sketch->weight_ns;
  record->time_ns =
      atomic_load_explicit(&recorder.wants_times, memory_order_relaxed) ? stamp_now_ns() : 0;
  record->spread_ns = 0;
  record->kind = sketch->kind;
  record->flags = sketch->flags;
  record->thread_index = slot->index;
  record->tid = atomic_load_explicit(&slot->tid, memory_order_relaxed);
  record->pool = weight_pool(&slot->account);
  for (size_t i = 0; i < THREAD_NAME_SIZE / sizeof(word); i++)
    ((word *)record->thread_name)[i] = slot->name.words[i];
  write_labels(record, sketch->labels);
  write_frames(record, sketch->labels != NULL ? sketch->labels->size : 0, &sketch->stack);
}

static void put_in_ring(struct ring *ring, const struct thread_slot *slot,
                        const struct sketch *sketch) {
  struct ring_slot room;
  if (UNLIKELY(!atomic_load_explicit(&recorder.has_recorded, memory_order_relaxed)))
    atomic_store_explicit(&recorder.has_recorded, true, memory_order_relaxed);
  if (!ring_claim(ring, sketch->size, &room)) {
    if (sketch->kind == RECORD_CPU)
      ring_count_lost(ring, (uint64_t)sketch->weight_ns);
    else
      atomic_fetch_add_explicit(&recorder.lost_wall_ns, sketch->weight_ns, memory_order_relaxed);
    return;
  }
  write_record(room.data, slot, sketch);
  const bool is_filling = ring_publish(ring, &room);
  if (UNLIKELY(atomic_load_explicit(&recorder.drain, memory_order_relaxed) != NULL) && is_filling)
    atomic_store_explicit(&recorder.is_filling, true, memory_order_relaxed);
  if (is_filling)
    record_wake_collector();
  else
    record_note_modules();
}

static bool introduce_functions(const struct sketch *sketch) {
  for (uint32_t i = 0; sketch->python != NULL && i < sketch->stack.depth; i++)
    if (!member_introduce_frame(sketch->stack.frames[i].frame))
      return false;
  return true;
}

static void put_in_channel(const struct thread_slot *slot, const struct sketch *sketch) {
  struct outgoing outgoing;
  struct sent_sample *sample =
      member_introduce() && introduce_functions(sketch)
          ? member_claim(&outgoing, MESSAGE_SAMPLE,
                         offsetof(struct sent_sample, record) + sketch->size)
          : NULL;
  if (sample != NULL) {
    sample->count = 1;
    sample->period_ns = (int32_t)atomic_load_explicit(&recorder.period_ns, memory_order_relaxed);
    write_record(&sample->record, slot, sketch);
    member_publish(&outgoing);
  }
  member_count_sample(1, sketch->weight_ns, sample != NULL);
}

static struct ring *ring_for(enum record_kind kind) {
  return kind == RECORD_CPU && atomic_load_explicit(&recorder.skips_cpu, memory_order_relaxed)
             ? NULL
             : atomic_load_explicit(&recorder.ring, memory_order_acquire);
}

static bool is_for_channel(enum record_kind kind) {
  return kind == RECORD_CPU && member_round() != 0 && member.sends_cpu;
}

/* Apart from the walk, so that the two do not need their stack at the same time. */
__attribute__((noinline)) static void deliver(struct thread_slot *slot, int64_t weight_ns,
                                              enum record_kind kind, unsigned flags) {
  const struct label_block *block = atomic_load_explicit(&slot->labels, memory_order_acquire);
  const struct label_text *labels = block != NULL ? label_block_text(block) : NULL;
  /* A wall sample in a call of ours belongs to the caller, if there is one: at load there is not.
   */
  const bool lacks_caller = kind != RECORD_ANSWER && (flags & RECORD_IS_TRUNCATED) != 0;
  if ((kind == RECORD_CPU || lacks_caller) && is_own_work(slot))
    flags |= RECORD_IS_OWN;
  if (perf_event_is_given(slot))
    flags |= RECORD_HAS_PERF;
  struct sketch sketch = {
      .weight_ns = weight_ns,
      .labels = labels,
      .stack = {walk_frames(&slot->walker), slot->walker.depth, (flags & RECORD_IS_TRUNCATED) != 0},
      .kind = (uint8_t)kind};
  sketch.python =
      python_add_frames(&sketch.stack, atomic_load_explicit(&slot->tid, memory_order_relaxed),
                        &slot->python, &slot->stack);
  sketch.flags = (uint8_t)(flags | (sketch.stack.is_truncated ? RECORD_IS_TRUNCATED : 0));
  sketch.size = (uint16_t)(record_head_size(labels != NULL ? labels->size : 0) +
                           sketch.stack.depth * sizeof(uint64_t));
  update_name(&slot->name, weight_ns, kind);
  struct ring *ring = ring_for(kind);
  if (ring != NULL)
    put_in_ring(ring, slot, &sketch);
  if (is_for_channel(kind))
    put_in_channel(slot, &sketch);
  python_release(sketch.python);
}

void record_sample(struct thread_slot *slot, const ucontext_t *context, int64_t weight_ns,
                   enum record_kind kind, unsigned flags) {
  if (ring_for(kind) == NULL && !is_for_channel(kind)) {
    atomic_store_explicit(&slot->name.is_stale, true, memory_order_relaxed);
    return;
  }
  bool (*filter)(void) = atomic_load_explicit(&recorder.filter, memory_order_relaxed);
  if (filter != NULL && kind != RECORD_ANSWER && filter())
    flags |= RECORD_HAS_PASSED_FILTER;
  if (walk(slot, context) == WALK_TRUNCATED)
    flags |= RECORD_IS_TRUNCATED;
  deliver(slot, weight_ns, kind, flags);
}
