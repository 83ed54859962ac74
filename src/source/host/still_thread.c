#include "source/host/still_thread.h"

#include "base/memory.h"
#include "signal/python.h"
#include "signal/record.h"
#include "signal/safe_read.h"

/* Most stacks are short, and the longer copy is taken only when the first falls short. */
enum { FIRST_COPY_BYTES = 16 << 10, MOST_COPY_BYTES = 256 << 10, UNKNOWN_FP = 1 };

struct copy {
  struct walker walker;
  uint64_t frames[WALK_MAX_DEPTH];
  uint8_t bytes[MOST_COPY_BYTES];
};

static struct mixed_stack walk_copy(struct copy *copy, const struct registers *registers,
                                    size_t most, bool *is_short) {
  const uintptr_t low = (registers->sp - MACHINE_RED_ZONE) & ~(uintptr_t)15;
  const size_t size = safe_read(copy->bytes, low, most);
  struct stack_view view = {.own = {low, low + size, (uintptr_t)copy->bytes - low}};
  const bool is_truncated = walk_stack(&copy->walker, registers, &view) == WALK_TRUNCATED;
  *is_short = is_truncated && copy->walker.depth < WALK_MAX_DEPTH && size == most;
  return (struct mixed_stack){walk_frames(&copy->walker), copy->walker.depth, is_truncated};
}

bool still_thread_sample(const struct thread *thread, int tid, const struct task_wait *wait,
                         struct taken_sample *sample) {
  static struct copy *copy;
  static char name[THREAD_NAME_SIZE + 1];
  static struct label_text labels;
  if (copy == NULL)
    copy = memory_alloc(sizeof *copy);
  if (copy == NULL || !task_read_name(tid, name, sizeof name))
    return false;

  threads_lock();
  const struct label_block *block =
      atomic_load_explicit(&thread->slot.labels, memory_order_acquire);
  labels.size = 0;
  if (block != NULL)
    labels = *label_block_text(block);
  threads_unlock();

  /* A signal that found the thread at this very sp has left us its frame pointer. */
  const struct wall_signal *last_signal = &thread->slot.wall;
  struct registers registers = {.sp = wait->sp};
  registers.fp = atomic_load_explicit(&last_signal->sp, memory_order_relaxed) == wait->sp
                     ? atomic_load_explicit(&last_signal->fp, memory_order_relaxed)
                     : UNKNOWN_FP;
  registers.pc = wait->pc - (wait->syscall >= 0); /* inside the call */
  bool is_short;
  struct mixed_stack stack = walk_copy(copy, &registers, FIRST_COPY_BYTES, &is_short);
  if (is_short)
    stack = walk_copy(copy, &registers, MOST_COPY_BYTES, &is_short);
  struct python_room *python =
      python_add_frames(&stack, tid, (struct python_hint *)&thread->slot.python, NULL);
  for (uint32_t i = 0; i < stack.depth; i++)
    copy->frames[i] = stack.frames[i].frame;
  python_release(python);
  sample->stack = (struct walked_stack){copy->frames, stack.depth, stack.is_truncated};
  sample->labels = (struct sample_labels){name, NULL, labels.bytes, labels.size, NULL};
  return true;
}
