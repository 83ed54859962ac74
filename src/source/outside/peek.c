#include "source/outside/peek.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "source/outside/kernel_time.h"
#include "source/outside/samples.h"
#include "unwind/copy/system_call.h"

#include <errno.h>
#include <sys/param.h>

/* Looking costs a wake-up every few periods. So a thread is left alone after this many looks in
 * vain, for twice as long each time. */
enum { MOST_VAIN_LOOKS = 48, MOST_FAULTS = 3, MOST_DEPTH = 128 };
#define TICK_NS (4 * NS_PER_MS) /* by which the next look may find a clock to have jumped */
#define FIRST_REST_NS (200 * NS_PER_MS)
#define LONGEST_REST_NS (8 * NS_PER_S)

/* Of the stack, around the last sample's sp. */
enum { BYTES_BELOW = 16 << 10, BYTES_ABOVE = 32 << 10 };

struct peeked_stack {
  size_t depth; /* 0 for none */
  uint64_t frames[MOST_DEPTH];
};

struct peek {
  bool is_listed, was_running;
  int vain_looks;
  int64_t rest_ns, rest_until_ns;
  uintptr_t sp, root_sp;     /* of the last whole sample */
  struct peeked_stack outer; /* as in struct still_stack */

  /* As of the last look. */
  struct proc_schedule schedule;
  int64_t faults, looked_ns;
  struct peeked_stack seen;

  int64_t sampled_ns;          /* since then */
  struct peeked_stack stretch; /* the call that the thread is in */
  int64_t claimed_ns;          /* without samples, since before that call was first seen */
};

static bool begin_looking(struct peek *peek, int tid) {
  struct proc_stat stat;
  if (!proc_read_schedule(tid, &peek->schedule) || !proc_read_stat(tid, &stat))
    return false;
  peek->faults = stat.faults;
  peek->was_running = false;
  peek->seen.depth = 0;
  peek->vain_looks = 0;
  peek->sampled_ns = peek->claimed_ns = 0;
  return true;
}

void peek_note_sample(struct peeker *peeker, struct targets *targets, struct target *target,
                      struct target_thread *thread, int64_t time_ns) {
  if (peeker->is_refused || (thread->peek == NULL && peeker->count == PEEK_MOST_THREADS))
    return;
  struct peek *peek = thread->peek = thread->peek ?: memory_alloc(sizeof *peek);
  if (peek == NULL)
    return;
  const struct copy_walk *walk = &targets->walk;
  if (walk->end == COPY_WHOLE && walk->depth > 2) {
    peek->sp = walk->sps[0];
    peek->root_sp = walk->sps[walk->depth - 1];
    peek->outer.depth = MIN(walk->depth - 2, (size_t)MOST_DEPTH);
    memcpy(peek->outer.frames, walk->frames + walk->depth - peek->outer.depth,
           peek->outer.depth * sizeof *walk->frames);
  }
  peek->sampled_ns += targets->period_ns;
  if (time_ns < peek->looked_ns + targets->period_ns) /* it may have left the kernel by then */
    peek->seen.depth = 0;
  if (peek->is_listed || peek->root_sp == 0 || peeker->count == PEEK_MOST_THREADS ||
      time_ns < peek->rest_until_ns || !begin_looking(peek, thread->tid))
    return;
  peek->is_listed = true;
  peeker->threads[peeker->count++] = (struct peeked){target->pid, thread->tid};
}

int64_t peek_claimed_ns(const struct target_thread *thread) {
  return thread->peek != NULL && thread->peek->is_listed
             ? MAX(thread->peek->claimed_ns, 0) + TICK_NS
             : 0;
}

void peek_end(struct targets *targets, struct target *target, struct target_thread *thread) {
  struct peek *peek = thread != NULL ? thread->peek : NULL;
  if (peek == NULL || peek->stretch.depth == 0)
    return;
  if (peek->claimed_ns > 0)
    kernel_time_send(targets, target, thread, peek->claimed_ns, peek->stretch.frames,
                     peek->stretch.depth);
  peek->claimed_ns = 0;
  peek->stretch.depth = 0;
}

static bool read_word(void *tid, uintptr_t address, uintptr_t *word) {
  return proc_read_memory(*(const int *)tid, address, word, sizeof *word) == sizeof *word;
}

/* Leaves the stack in targets->walk. The lowest pages may not be mapped yet. */
static bool find_stack(struct peeker *peeker, struct targets *targets, struct target *target,
                       struct target_thread *thread) {
  static uintptr_t words[(BYTES_BELOW + BYTES_ABOVE) / sizeof(uintptr_t)];
  const uintptr_t sp = thread->peek->sp;
  for (uintptr_t low = (sp - BYTES_BELOW) & ~(MACHINE_PAGE - 1); low <= sp; low += MACHINE_PAGE) {
    const size_t size = proc_read_memory(thread->tid, low, words, sizeof words);
    thread->peek->looked_ns = clock_read_ns(CLOCK_MONOTONIC);
    if (low + size > sp)
      return system_call_find(&targets->walk,
                              &(struct still_stack){words, low, size, size < sizeof words,
                                                    thread->peek->outer.frames,
                                                    thread->peek->outer.depth,
                                                    thread->peek->root_sp, read_word, &thread->tid},
                              samples_finder(&(struct target_code){targets, target})) &&
             targets->walk.depth <= MOST_DEPTH;
    peeker->is_refused = errno == EPERM || errno == ENOSYS;
  }
  return false;
}

/* No sample has come soon after the last look, so what that saw is believed. */
static void believe(struct targets *targets, struct target *target, struct target_thread *thread) {
  struct peek *peek = thread->peek;
  const size_t size = peek->seen.depth * sizeof *peek->seen.frames;
  if (peek->stretch.depth != peek->seen.depth ||
      memcmp(peek->stretch.frames, peek->seen.frames, size) != 0)
    peek_end(targets, target, thread);
  peek->stretch = peek->seen;
  peek->vain_looks = 0;
  peek->rest_ns = 0;
}

/* Page faults take time in the kernel too, and leave the last system call's stack in place. A
 * thread that has been given a processor more than once has slept, and may only be waking. Returns
 * whether to go on looking. */
static bool look(struct peeker *peeker, struct targets *targets, struct target *target,
                 struct target_thread *thread) {
  struct peek *peek = thread->peek;
  const struct proc_schedule before = peek->schedule;
  const int64_t sampled_ns = peek->sampled_ns, faults_before = peek->faults;
  struct proc_stat stat;
  if (!proc_read_schedule(thread->tid, &peek->schedule) || !proc_read_stat(thread->tid, &stat))
    return false;
  const int64_t unsampled_ns = peek->schedule.cpu_ns - before.cpu_ns - sampled_ns;
  const bool is_in_call = sampled_ns == 0 && stat.state == 'R' && peek->was_running &&
                          peek->schedule.turns - before.turns <= 1 &&
                          stat.faults - faults_before <= MOST_FAULTS;
  peek->sampled_ns = 0;
  peek->faults = stat.faults;
  peek->was_running = stat.state == 'R';
  if (peek->seen.depth > 0)
    believe(targets, target, thread);
  peek->seen.depth = 0;
  if (is_in_call && find_stack(peeker, targets, target, thread)) {
    peek->seen.depth = targets->walk.depth;
    memcpy(peek->seen.frames, targets->walk.frames, peek->seen.depth * sizeof *peek->seen.frames);
  }
  const bool goes_on = peek->stretch.depth > 0 || peek->seen.depth > 0;
  peek->claimed_ns = unsampled_ns + (goes_on ? peek->claimed_ns : 0);
  if (peek->seen.depth == 0)
    peek_end(targets, target, thread);
  return ++peek->vain_looks < MOST_VAIN_LOOKS && !peeker->is_refused;
}

static void stop_looking(struct targets *targets, struct target *target,
                         struct target_thread *thread, int64_t now_ns) {
  struct peek *peek = thread->peek;
  peek_end(targets, target, thread);
  peek->is_listed = false;
  peek->rest_ns = MIN(MAX(2 * peek->rest_ns, FIRST_REST_NS), LONGEST_REST_NS);
  peek->rest_until_ns = now_ns + peek->rest_ns;
}

int64_t peek_pass(struct peeker *peeker, struct targets *targets, int64_t now_ns) {
  if (peeker->count == 0)
    return INT64_MAX;
  if (now_ns < peeker->next_look_ns)
    return peeker->next_look_ns - now_ns;
  for (size_t i = peeker->count; i-- > 0;) {
    struct target *target = targets_find(targets, peeker->threads[i].pid);
    struct target_thread *thread =
        target != NULL ? target_find_thread(target, peeker->threads[i].tid) : NULL;
    const bool is_there = thread != NULL && thread->peek != NULL && thread->peek->is_listed;
    if (is_there && look(peeker, targets, target, thread))
      continue;
    if (is_there)
      stop_looking(targets, target, thread, now_ns);
    peeker->threads[i] = peeker->threads[--peeker->count];
  }
  const int64_t period_ns = MAX(targets->period_ns, NS_PER_MS);
  const int64_t pause_ns =
      2 * period_ns + (int64_t)(hash_word((uint64_t)now_ns) % (uint64_t)period_ns);
  peeker->next_look_ns = now_ns + pause_ns;
  return pause_ns;
}
