/* Acts on perf's records. perf_event_open(2) has their layouts. */
#include "base/clock.h"
#include "base/memory.h"
#include "source/outside/perf_sampler.h"
#include "source/outside/samples.h"

#include <sys/param.h>
#include <sys/sysmacros.h>

struct task_record {
  uint32_t pid, parent_pid, tid, parent_tid;
  uint64_t time_ns;
};

struct name_record {
  uint32_t pid, tid;
  char name[];
};

struct mapping_record {
  uint32_t pid, tid;
  uint64_t start, size, offset;
  uint32_t major_number, minor_number;
  uint64_t inode, generation;
  uint32_t protection, flags;
  char path[];
};

static void take_fork(struct targets *targets, const struct task_record *record) {
  const struct target *parent = targets_find(targets, (int)record->parent_pid);
  struct target *target = targets_find(targets, (int)record->pid);
  if (parent == NULL)
    return;
  if (target == NULL)
    target = targets_add_child(targets, parent, (int)record->pid);
  const struct target_thread *creator = target_find_thread(parent, (int)record->parent_tid);
  struct target_thread *thread =
      target != NULL ? target_add_thread(target, (int)record->tid) : NULL;
  if (thread != NULL && creator != NULL && thread->name[0] == '\0')
    memcpy(thread->name, creator->name, sizeof thread->name);
}

/* The kernel also takes the events from a process that runs a set-uid program. */
static void take_exit(struct perf_sampler *sampler, const struct task_record *record) {
  struct target *target = targets_find(sampler->targets, (int)record->pid);
  struct proc_stat stat;
  if (target == NULL)
    return;
  peek_end(sampler->targets, target, target_find_thread(target, (int)record->tid));
  target_remove_thread(target, (int)record->tid);
  if (target->threads.count > 0)
    return;
  if (proc_read_stat(target->pid, &stat) && !stat.is_ending)
    (void)ARRAY_PUSH(&sampler->escaped, record->pid);
  perf_sampler_remove(sampler, target, (int64_t)record->time_ns);
}

/* The thread that calls exec takes the process's id. All others have ended before that. */
static void take_exec(struct targets *targets, struct target *target) {
  struct target_thread caller = {.tid = 0};
  if (target->threads.count == 1)
    caller = *(const struct target_thread *)target->threads.items[0].item;
  while (target->threads.count > 0)
    target_remove_thread(target, (int)target->threads.items[0].id);
  struct target_thread *thread = target_add_thread(target, target->pid);
  if (thread != NULL) {
    thread->settled_ns = caller.settled_ns;
    thread->settled_system_ns = caller.settled_system_ns;
  }
  /* A process with two sets of events reports everything twice. */
  if (target->space.regions.count > 0 || target->is_left)
    target_note_exec(targets, target);
}

static void take_name(struct targets *targets, const struct name_record *record, bool is_exec) {
  struct target *target = targets_find(targets, (int)record->pid);
  if (target != NULL && is_exec)
    take_exec(targets, target);
  struct target_thread *thread =
      target != NULL ? target_find_thread(target, (int)record->tid) : NULL;
  if (thread != NULL)
    memccpy(thread->name, record->name, '\0', sizeof thread->name - 1);
}

static void take_mapping(struct targets *targets, const struct mapping_record *record) {
  struct target *target = targets_find(targets, (int)record->pid);
  if (target != NULL)
    target_note_mapping(targets, target, (int)record->tid,
                        &(struct proc_mapping){record->start, record->start + record->size,
                                               record->offset,
                                               makedev(record->major_number, record->minor_number),
                                               record->inode, record->path});
}

/* For a thread whose beginning was in a record that was lost. */
static struct target_thread *adopt(struct targets *targets, const struct perf_identity *who,
                                   struct target **target) {
  struct proc_stat stat;
  if (*target == NULL && proc_read_stat((int)who->tid, &stat) && !stat.is_ending &&
      (*target = targets_add(targets, (int)who->pid, WAY_PERF, false)) != NULL)
    target_read_maps(targets, *target, (int)who->tid);
  struct target_thread *thread = *target != NULL ? target_add_thread(*target, (int)who->tid) : NULL;
  if (thread != NULL && proc_read_stat(thread->tid, &stat))
    memcpy(thread->name, stat.name, sizeof thread->name);
  return thread;
}

/* A thread that began while we attached may have inherited events and have been given its own, and
 * it passes both on. On each processor, only the first event that is heard from counts. */
static bool is_duplicate(struct perf_sampler *sampler, struct target_thread *thread, size_t ring,
                         uint64_t event_id) {
  if (thread->event_ids == NULL)
    thread->event_ids = memory_alloc(sampler->rings.rings.count * sizeof *thread->event_ids);
  if (thread->event_ids == NULL)
    return false;
  thread->event_ids[ring] = thread->event_ids[ring] ?: event_id;
  sampler->has_duplicates |= thread->event_ids[ring] != event_id;
  return thread->event_ids[ring] != event_id;
}

/* A chain has the kernel's frames and then the user's, each after a marker and beginning with an
 * exact address. Returns the word after it. */
static const uint64_t *read_chain(const uint64_t *at, uint64_t *kernel,
                                  struct outside_sample *sample, struct stack_copy *copy) {
  const uint64_t *end = at + 1 + at[0];
  for (at++; at < end && *at != (uint64_t)PERF_CONTEXT_USER; at++)
    if (*at < (uint64_t)PERF_CONTEXT_MAX && *at > KERNEL_START &&
        sample->kernel_depth < WALK_MAX_DEPTH / 2) {
      kernel[sample->kernel_depth] = *at - (sample->kernel_depth > 0);
      sample->kernel_depth++;
    }
  if (end - at > 2) {
    copy->chain = at + 2;
    copy->chain_depth = (size_t)(end - at - 2);
  }
  return end;
}

/* Of the registers in PERF_REGISTERS_MASK, in their order. */
static unsigned dwarf_number(unsigned index) {
  static const uint8_t of_x86[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
  return MACHINE_HAS_LR ? index : of_x86[index];
}

/* False if the thread has no user state, as while it ends. */
static bool read_user_state(const uint64_t *at, size_t asked_bytes, struct stack_copy *copy) {
  const uint64_t abi = *at++;
  if (abi == PERF_SAMPLE_REGS_ABI_NONE)
    return false;
  for (unsigned i = 0; i < MACHINE_REGISTERS; i++)
    all_registers_set(&copy->registers, dwarf_number(i), *at++);
  const uint64_t room = *at++;
  copy->bytes = (const uint8_t *)at;
  copy->size = room > 0 && abi == PERF_SAMPLE_REGS_ABI_64 ? MIN(at[room / 8], room) : 0;
  copy->reaches_end = copy->size < asked_bytes;
  return true;
}

static void take_sample(struct perf_sampler *sampler, const struct perf_event_header *record,
                        size_t ring) {
  struct targets *targets = sampler->targets;
  const struct perf_identity *who = (const void *)(record + 1);
  struct target *target = targets_find(targets, (int)who->pid);
  struct target_thread *thread = target != NULL ? target_find_thread(target, (int)who->tid) : NULL;
  if ((thread == NULL && (thread = adopt(targets, who, &target)) == NULL) ||
      target->status.way != WAY_PERF || is_duplicate(sampler, thread, ring, who->event_id))
    return;
  uint64_t kernel[WALK_MAX_DEPTH / 2];
  struct outside_sample sample = {.count = 1,
                                  .weight_ns = sampler->rings.options.period_ns,
                                  .time_ns = (int64_t)who->time_ns,
                                  .kernel = kernel};
  struct stack_copy copy = {.bytes = NULL};
  target->status.cpu_ns += sample.weight_ns;
  thread->settled_ns += sample.weight_ns;
  if (target->is_left)
    return;
  /* In the midst of an exec, the registers are still those of the old program. */
  const bool is_in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
  sample.is_in_kernel = is_in_kernel;
  if (read_user_state(read_chain((const uint64_t *)(who + 1), kernel, &sample, &copy),
                      sampler->rings.options.copy_bytes, &copy) &&
      (!is_in_kernel || space_find(&target->space, copy.registers.values[MACHINE_PC]) != NULL)) {
    samples_walk(targets, target, &copy);
    samples_use_walk(targets, &sample);
    if (!sampler->rings.options.samples_kernel)
      peek_note_sample(&sampler->peeker, targets, target, thread, (int64_t)who->time_ns);
  } else if (sample.kernel_depth == 0) {
    kernel[sample.kernel_depth++] = KERNEL_UNKNOWN_FRAME;
  }
  samples_send(targets, target, thread, &sample);
}

void perf_records_take(const struct perf_event_header *record, size_t ring, void *sampler) {
  struct perf_sampler *self = sampler;
  const void *body = record + 1;
  if (self->rings.full_ns > 0) {
    self->targets->lost_ns += self->rings.full_ns;
    self->rings.full_ns = 0;
    self->has_lost_records = self->was_full = true;
  }
  if (record->type == PERF_RECORD_SAMPLE)
    take_sample(self, record, ring);
  else if (record->type == PERF_RECORD_MMAP2)
    take_mapping(self->targets, body);
  else if (record->type == PERF_RECORD_FORK)
    take_fork(self->targets, body);
  else if (record->type == PERF_RECORD_EXIT)
    take_exit(self, body);
  else if (record->type == PERF_RECORD_COMM)
    take_name(self->targets, body, (record->misc & PERF_RECORD_MISC_COMM_EXEC) != 0);
  else if (record->type == PERF_RECORD_THROTTLE)
    self->was_throttled = true;
}
