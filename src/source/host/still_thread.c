#include "source/host/still_thread.h"

#include "base/memory.h"
#include "collect/intake.h"
#include "signal/record.h"
#include "signal/safe_read.h"

/* Most stacks are short, and the longer copy is taken only when the first falls short. */
enum { FIRST_COPY_BYTES = 16 << 10, UNKNOWN_FP = 1 };

static struct walked_stack walk_copy(struct stack_copy *copy, size_t most, bool *is_short) {
  const uintptr_t low = (copy->registers[MACHINE_SP] - MACHINE_RED_ZONE) & ~(uintptr_t)15;
  copy->parts[1].low = low;
  copy->parts[1].size = safe_read(copy->bytes, low, most);
  const struct walked_stack stack = intake_walk_copy(copy);
  *is_short = stack.is_truncated && stack.depth < WALK_MAX_DEPTH && copy->parts[1].size == most;
  return stack;
}

bool still_thread_sample(const struct thread *thread, int tid, const struct task_wait *wait,
                         struct taken_sample *sample) {
  static struct stack_copy *copy;
  static char name[THREAD_NAME_SIZE + 1];
  static struct label_text labels;
  if (copy == NULL)
    copy = memory_alloc(sizeof *copy + STACK_COPY_MAX);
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
  copy->registers[MACHINE_FP] =
      atomic_load_explicit(&last_signal->sp, memory_order_relaxed) == wait->sp
          ? atomic_load_explicit(&last_signal->fp, memory_order_relaxed)
          : UNKNOWN_FP;
  copy->registers[MACHINE_SP] = wait->sp;
  copy->registers[MACHINE_PC] = wait->pc - (wait->syscall >= 0); /* inside the call */
  bool is_short;
  sample->stack = walk_copy(copy, FIRST_COPY_BYTES, &is_short);
  if (is_short)
    sample->stack = walk_copy(copy, STACK_COPY_MAX / 4, &is_short);
  sample->labels = (struct sample_labels){name, NULL, labels.bytes, labels.size};
  return true;
}
