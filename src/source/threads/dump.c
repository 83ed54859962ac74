#include "source/threads/dump.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/intake.h"
#include "process/actions.h"
#include "process/own_thread.h"
#include "source/cpu/clocks.h"
#include "source/cpu/cpu_clock.h"
#include "source/host/discovery.h"
#include "source/host/labels.h"
#include "source/host/still_thread.h"

#define STEP_NS (10 * NS_PER_MS)

/* A silent thread is signalled again after this long, since a full ring loses its answer. */
#define SIGNAL_AGAIN_NS (100 * NS_PER_MS)

/* How long to retry a thread that blocks signals. It may be just starting, or in a handler. */
#define REFUSAL_PATIENCE_NS (200 * NS_PER_MS)

/* Few enough that their answers fit in the ring. */
enum { SIGNALS_PER_STEP = 16 };

static struct dump *dumps;

static int compare_threads(const void *a, const void *b, void *context) {
  (void)context;
  return ((const struct dumped_thread *)a)->tid - ((const struct dumped_thread *)b)->tid;
}

static struct dumped_thread *find(const struct dump *dump, int tid) {
  for (size_t low = 0, high = dump->threads.count; low < high;) {
    const size_t middle = (low + high) / 2;
    if (dump->threads.items[middle].tid == tid)
      return &dump->threads.items[middle];
    if (dump->threads.items[middle].tid < tid)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

static void keep(struct dump *dump, struct dumped_thread *dumped,
                 const struct taken_sample *sample) {
  memory_free(dumped->sample);
  dumped->sample = taken_sample_copy(sample);
  dump->lacks_memory |= dumped->sample == NULL;
}

static void settle(struct dump *dump, struct dumped_thread *dumped, const char *obstacle) {
  if (dumped->timer != 0) {
    threads_lock();
    clocks_delete_timer(dumped->timer - 1);
    threads_unlock();
    dumped->timer = 0;
  }
  dump->unsettled -= !dumped->is_settled;
  dumped->is_settled = true;
  dumped->obstacle = obstacle;
}

void dumps_take_answer(const struct taken_sample *sample) {
  for (struct dump *dump = dumps; dump != NULL; dump = dump->next) {
    struct dumped_thread *dumped = find(dump, sample->tid);
    if (dumped != NULL && dumped->signalled_ns != 0 && !dumped->is_settled) {
      keep(dump, dumped, sample);
      settle(dump, dumped, NULL);
    }
  }
}

void dumps_reset(void) { dumps = NULL; }

static void list_thread(int tid, void *context) {
  struct dump *dump = context;
  const struct dumped_thread dumped = {.tid = tid, .obstacle = "time ran out before its turn"};
  if (tid != 0 && !own_threads_include(tid) && !ARRAY_PUSH(&dump->threads, dumped))
    dump->lacks_memory = true;
}

static void list_all_threads(struct dump *dump) {
  discovery_refresh();
  const bool has_proc = tasks_visit(list_thread, dump);
  threads_lock();
  clocks_prepare();
  for (size_t i = 0; !has_proc && i < threads_size(); i++)
    list_thread(thread_tid(thread_at(i)), dump);
  threads_unlock();
  array_sort(dump->threads.items, dump->threads.count, sizeof *dump->threads.items, compare_threads,
             NULL);
}

/* Stores the caller's own stack. The caller is waiting for us, so its labels cannot change. */
static void settle_caller(struct dump *dump, struct dumped_thread *dumped,
                          const struct walked_stack *stack) {
  static const struct label_text none;
  threads_lock();
  const struct label_block *block = labels_of(dumped->tid);
  const struct label_text *labels = block != NULL ? label_block_text(block) : &none;
  keep(dump, dumped,
       &(struct taken_sample){
           .stack = *stack,
           .labels = {.thread_name = "", .text = labels->bytes, .text_size = labels->size}});
  threads_unlock();
  dumped->state = 'R';
  task_read_name(dumped->tid, dumped->name, sizeof dumped->name);
  settle(dump, dumped, NULL);
}

void dump_begin(struct dump *dump, int tid, const struct walked_stack *stack, bool only_caller) {
  dump->next = dumps;
  dumps = dump;
  if (only_caller)
    list_thread(tid, dump);
  else if (intake_prepare())
    list_all_threads(dump);
  else
    dump->lacks_memory = true;
  dump->unsettled = dump->threads.count;
  struct dumped_thread *caller = find(dump, tid);
  if (caller != NULL)
    settle_caller(dump, caller, stack);
}

static struct thread *entry_of(int tid) {
  threads_lock();
  struct thread *thread = thread_find(tid);
  threads_unlock();
  return thread;
}

enum outside_view { OUTSIDE_NOTHING, OUTSIDE_MOVED, OUTSIDE_PART, OUTSIDE_WHOLE };

static enum outside_view walk_from_outside(struct dump *dump, struct dumped_thread *dumped,
                                           const struct thread *thread, int64_t cpu_ns) {
  struct task_wait wait;
  struct taken_sample sample = {.tid = dumped->tid};
  if (!task_read_wait(dumped->tid, &wait) ||
      !still_thread_sample(thread, dumped->tid, &wait, &sample))
    return OUTSIDE_NOTHING;
  if (cpu_clock_read_ns(dumped->tid) != cpu_ns)
    return OUTSIDE_MOVED;
  keep(dump, dumped, &sample);
  return still_thread_is_whole(&sample.stack) ? OUTSIDE_WHOLE : OUTSIDE_PART;
}

/* Returns why the signal cannot be sent, or NULL once it is sent. */
static const char *send_signal(struct dumped_thread *dumped, const struct thread *thread) {
  static const char blocks[] = "it blocks signals, or waits for them";
  if (!actions_have_sigprof())
    return "the program has taken over SIGPROF";
  if (task_read_mask(dumped->tid) == TASK_REFUSES)
    return blocks;
  int cause;
  threads_lock();
  const uint64_t failures = clocks_failures(&cause);
  const bool sends = thread_tid(thread) == dumped->tid &&
                     clocks_aim(thread, dumped->state == 'R', CAUSE_DUMP, &dumped->timer);
  if (sends)
    clocks_fire(dumped->timer);
  const char *obstacle = clocks_failures(&cause) != failures
                             ? "no timer is left (is `ulimit -i` too low?)"
                         : thread->has_small_signal_stack ? "its signal stack is too small"
                                                          : blocks;
  threads_unlock();
  return sends ? NULL : obstacle;
}

/* Returns whether a signal was sent. */
static bool ask(struct dump *dump, struct dumped_thread *dumped, const struct thread *thread,
                int64_t now_ns) {
  const char *obstacle = send_signal(dumped, thread);
  if (obstacle == NULL) {
    dumped->obstacle = "it did not answer in time";
    dumped->signalled_ns = now_ns;
    return true;
  }
  if (dumped->signalled_ns != 0) /* it may be in our handler */
    return false;
  dumped->obstacle = obstacle;
  dumped->refusing_since_ns = dumped->refusing_since_ns ?: now_ns;
  if (now_ns - dumped->refusing_since_ns >= REFUSAL_PATIENCE_NS)
    settle(dump, dumped, obstacle);
  return false;
}

/* Returns whether a signal was sent. */
static bool visit(struct dump *dump, struct dumped_thread *dumped, int64_t now_ns) {
  const int64_t cpu_ns = cpu_clock_read_ns(dumped->tid);
  const char state = task_read_state(dumped->tid);
  const bool has_ended = cpu_ns < 0 || state == 'Z' || state == 'X';
  task_read_name(dumped->tid, dumped->name, sizeof dumped->name);
  if (has_ended) {
    dumped->state = 'Z';
    memory_free(dumped->sample);
    dumped->sample = NULL;
    settle(dump, dumped, NULL);
    return false;
  }
  /* Keep the state from before our signal, which makes a waiting thread run. */
  if (dumped->signalled_ns == 0)
    dumped->state = state;
  const struct thread *thread = entry_of(dumped->tid);
  if (thread == NULL) {
    dumped->obstacle = "it is starting or ending";
    return false;
  }
  const enum outside_view view =
      state == 'R' ? OUTSIDE_NOTHING : walk_from_outside(dump, dumped, thread, cpu_ns);
  if (view == OUTSIDE_WHOLE) {
    dumped->state = state;
    settle(dump, dumped, NULL);
    return false;
  }
  /* A thread that ran during the walk is walked once more before it is sent a signal. */
  if (view == OUTSIDE_MOVED && !dumped->has_moved) {
    dumped->has_moved = true;
    return false;
  }
  return ask(dump, dumped, thread, now_ns);
}

bool dump_step(struct dump *dump, int64_t deadline_ns) {
  int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  const int64_t end_ns = now_ns + STEP_NS < deadline_ns ? now_ns + STEP_NS : deadline_ns;
  if (dump->next_visit == dump->threads.count) {
    dump->next_visit = 0;
    discovery_refresh();
  }
  for (int signals = 0; dump->next_visit < dump->threads.count;) {
    struct dumped_thread *dumped = &dump->threads.items[dump->next_visit++];
    if (dumped->is_settled ||
        (dumped->signalled_ns != 0 && now_ns - dumped->signalled_ns < SIGNAL_AGAIN_NS))
      continue;
    signals += visit(dump, dumped, now_ns);
    now_ns = clock_read_ns(CLOCK_MONOTONIC);
    if (signals == SIGNALS_PER_STEP || now_ns >= end_ns)
      break;
  }
  return dump->next_visit < dump->threads.count;
}

void dump_end(struct dump *dump) {
  for (struct dump **link = &dumps; *link != NULL; link = &(*link)->next) {
    if (*link == dump) {
      *link = dump->next;
      break;
    }
  }
  for (size_t i = 0; i < dump->threads.count; i++) {
    settle(dump, &dump->threads.items[i], NULL);
    memory_free(dump->threads.items[i].sample);
  }
  memory_free(dump->threads.items);
  *dump = (struct dump){0};
}
