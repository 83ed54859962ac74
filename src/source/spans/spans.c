/* Only its thread writes a stack of open spans. It fills an entry, stores `begin_ns` (release), and
 * clears that when the span has been sent. The collector copies an entry, and uses the copy if
 * `begin_ns` was the same before (acquire) and after.
 *
 * The counts belong to whoever has set `is_busy` (acquire; cleared with release). The thread never
 * waits for that: it sends the span instead. */
#include "source/spans/spans.h"

#include "base/clock.h"
#include "base/memory.h"
#include "signal/member.h"
#include "signal/stamp.h"
#include "source/host/belongings.h"
#include "source/host/threads.h"
#include "source/spans/quick_clock.h"
#include "source/spans/tally.h"

#include <errno.h>
#include <linux/prctl.h>
#include <string.h>
#include <sys/param.h>

/* A span that is shorter than BRIEF_NS is sent by itself only within a budget: one for each
 * BUDGET_STEP_NS, of which a thread can save up to BUDGET_SAVED_NS. */
#define BRIEF_NS (50 * NS_PER_US)
#define BUDGET_STEP_NS (200 * NS_PER_US)
#define BUDGET_SAVED_NS NS_PER_S
/* Shorter spans leave half of a ring to the samples. */
#define URGENT_NS NS_PER_MS
#define SEND_COUNTS_EVERY_NS (100 * NS_PER_MS)
enum { BUSY_TRIES = 100 };

struct open_span {
  _Atomic int64_t begin_ns; /* 0 in a free entry */
  uint32_t depth;           /* self.span_depth while it is the innermost */
  union span_name name;
};

struct spans {
  struct belonging belonging;
  uint32_t open_count;
  atomic_flag is_busy;
  struct quick_clock clock;
  int64_t spent_until_ns, counts_due_ns;
  struct tally *tally; /* or NULL */
  char thread_name[THREAD_NAME_SIZE];
  struct open_span open[SPANS_MAX_DEPTH];
};

enum trouble { TROUBLE_DEPTH, TROUBLE_ROOM, TROUBLE_MEMORY, TROUBLES };
static _Atomic bool troubles[TROUBLES], is_used; /* relaxed */

static void note_trouble(enum trouble trouble) {
  if (!atomic_load_explicit(&troubles[trouble], memory_order_relaxed))
    atomic_store_explicit(&troubles[trouble], true, memory_order_relaxed);
}

const char *spans_take_trouble(void) {
  static const char *const texts[TROUBLES] = {
      [TROUBLE_DEPTH] = "they were nested more than 32 deep: does each begin have its end?",
      [TROUBLE_ROOM] = "they came faster than they could be collected, under many names",
      [TROUBLE_MEMORY] = "memory ran out"};
  for (size_t i = 0; i < TROUBLES; i++)
    if (atomic_exchange_explicit(&troubles[i], false, memory_order_relaxed))
      return texts[i];
  return NULL;
}

bool spans_are_used(void) { return atomic_load_explicit(&is_used, memory_order_relaxed); }

/* ---- Sending ---- */

static bool put_in_ring(struct ring *ring, const struct span_record *span) {
  struct ring_slot room;
  if (!ring_claim(ring, sizeof(struct record) + sizeof *span, &room))
    return false;
  struct record *record = room.data;
  record->kind = RECORD_SPAN;
  memcpy(record + 1, span, sizeof *span);
  if (ring_publish(ring, &room))
    record_wake_collector();
  return true;
}

static bool put_in_channel(const struct span_record *span) {
  struct outgoing outgoing;
  void *body = member_introduce() ? member_claim(&outgoing, MESSAGE_SPAN, sizeof *span) : NULL;
  if (body == NULL)
    return false;
  memcpy(body, span, sizeof *span);
  member_publish(&outgoing);
  return true;
}

static struct ring *channel_for_spans(void) {
  struct channel *channel = atomic_load_explicit(&member.channel, memory_order_acquire);
  return member.sends_times && member_round() != 0 ? channel_ring(channel) : NULL;
}

void spans_tell_reader(const struct span_record *span, void *unused) {
  (void)unused;
  if (channel_for_spans() != NULL && !put_in_channel(span) &&
      !(member_await_pass() && put_in_channel(span)))
    note_trouble(TROUBLE_ROOM);
}

static struct span_record sign(const struct spans *spans, struct span_record span) {
  span.tid = spans->belonging.tid;
  memcpy(span.thread_name, spans->thread_name, THREAD_NAME_SIZE - 1);
  return span;
}

/* False, with nothing sent, if there is no room for it now. */
static bool send(const struct spans *spans, const struct span_record *unsigned_span,
                 bool is_urgent) {
  struct ring *own = atomic_load_explicit(&recorder.wants_spans, memory_order_relaxed)
                         ? atomic_load_explicit(&recorder.ring, memory_order_acquire)
                         : NULL;
  struct ring *shared = channel_for_spans();
  if (!is_urgent &&
      ((own != NULL && ring_is_half_full(own)) || (shared != NULL && ring_is_half_full(shared))))
    return false;
  const struct span_record span = sign(spans, *unsigned_span);
  if (own != NULL && !put_in_ring(own, &span))
    return false;
  if (shared == NULL || put_in_channel(&span))
    return true;
  if (own != NULL)
    note_trouble(TROUBLE_ROOM);
  return own != NULL;
}

static bool send_if_roomy(const struct span_record *span, void *spans) {
  return send(spans, span, false);
}

static bool send_or_give_up(const struct span_record *span, void *spans) {
  if (!send(spans, span, true))
    note_trouble(TROUBLE_ROOM);
  return true;
}

/* ---- On the thread itself ---- */

static bool seize_counts(struct spans *spans) {
  return !atomic_flag_test_and_set_explicit(&spans->is_busy, memory_order_acquire);
}

static void release_counts(struct spans *spans) {
  atomic_flag_clear_explicit(&spans->is_busy, memory_order_release);
}

static void count(struct spans *spans, const struct span_record *span) {
  if (!seize_counts(spans)) {
    send_or_give_up(span, spans);
    return;
  }
  if (UNLIKELY(spans->tally == NULL))
    spans->tally = tally_create();
  if (spans->tally == NULL)
    note_trouble(TROUBLE_MEMORY);
  else if (!tally_add(spans->tally, span, send_if_roomy, spans))
    note_trouble(TROUBLE_ROOM);
  release_counts(spans);
}

static void read_thread_name(struct spans *spans) {
  machine_syscall(SYS_prctl, PR_GET_NAME, (long)spans->thread_name, 0, 0);
}

__attribute__((noinline)) static void send_counts(struct spans *spans, int64_t now_ns) {
  spans->counts_due_ns = now_ns + SEND_COUNTS_EVERY_NS;
  read_thread_name(spans);
  if (seize_counts(spans)) {
    tally_empty(spans->tally, send_if_roomy, spans);
    release_counts(spans);
  }
}

static bool is_within_budget(struct spans *spans, int64_t now_ns) {
  if (now_ns - spans->spent_until_ns < BUDGET_STEP_NS)
    return false;
  spans->spent_until_ns = MAX(spans->spent_until_ns, now_ns - BUDGET_SAVED_NS) + BUDGET_STEP_NS;
  return true;
}

static void finish(struct spans *spans, const struct open_span *open) {
  const struct span_record span = {.begin_ns =
                                       atomic_load_explicit(&open->begin_ns, memory_order_relaxed),
                                   .end_ns = quick_clock_now_ns(&spans->clock),
                                   .count = 1,
                                   .is_outermost = open == spans->open,
                                   .name = open->name};
  const int64_t length_ns = span.end_ns - span.begin_ns;
  if (UNLIKELY(span.end_ns >= spans->counts_due_ns))
    send_counts(spans, span.end_ns);
  if ((length_ns < BRIEF_NS && !is_within_budget(spans, span.end_ns)) ||
      !send(spans, &span, length_ns >= URGENT_NS))
    count(spans, &span);
}

static void show_open(const struct spans *spans, span_taker *take, void *context) {
  for (const struct open_span *open = spans->open; open < spans->open + SPANS_MAX_DEPTH; open++) {
    const int64_t begin_ns = atomic_load_explicit(&open->begin_ns, memory_order_acquire);
    if (begin_ns == 0)
      return;
    const int64_t now_ns = stamp_now_ns();
    const struct span_record span =
        sign(spans, (struct span_record){.begin_ns = begin_ns,
                                         .end_ns = MAX(now_ns, begin_ns),
                                         .count = 1,
                                         .is_open = true,
                                         .is_outermost = open == spans->open,
                                         .name = open->name});
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load_explicit(&open->begin_ns, memory_order_relaxed) == begin_ns)
      take(&span, context);
  }
}

static void send_open(const struct span_record *span, void *spans) { send_or_give_up(span, spans); }

static void on_begin(struct belonging *block) {
  self.spans = (struct spans *)block;
  read_thread_name(self.spans);
  atomic_store_explicit(&is_used, true, memory_order_relaxed);
}

static void on_end(struct belonging *block) {
  struct spans *spans = (struct spans *)block;
  self.spans = NULL;
  tally_empty(spans->tally, send_or_give_up, spans);
  show_open(spans, send_open, spans);
  memory_free(spans->tally);
}

static struct belongings all_spans = {
    .size = sizeof(struct spans), .begin = on_begin, .end = on_end};

void spans_push(const char *name) {
  if (UNLIKELY(self.spans == NULL)) {
    const int saved_errno = errno;
    self.profiler_depth++;
    belongings_add(&all_spans);
    self.profiler_depth--;
    errno = saved_errno;
  }
  struct spans *spans = self.spans;
  const uint32_t place = spans != NULL ? spans->open_count : SPANS_MAX_DEPTH;
  if (UNLIKELY(place >= SPANS_MAX_DEPTH)) {
    note_trouble(spans != NULL ? TROUBLE_DEPTH : TROUBLE_MEMORY);
    return;
  }
  struct open_span *open = &spans->open[place];
  spans->open_count = place + 1;
  open->depth = self.span_depth;
  open->name = (union span_name){.words = {0}};
  memcpy(open->name.text, name, strnlen(name, SPAN_NAME_SIZE - 1));
  atomic_store_explicit(&open->begin_ns, quick_clock_now_ns(&spans->clock), memory_order_release);
}

void spans_pop(void) {
  struct spans *spans = self.spans;
  const uint32_t count = spans->open_count;
  if (count == 0 || spans->open[count - 1].depth != self.span_depth)
    return; /* it began while no time was kept, or too deep */
  if (atomic_load_explicit(&recorder.wants_times, memory_order_relaxed))
    finish(spans, &spans->open[count - 1]);
  atomic_store_explicit(&spans->open[count - 1].begin_ns, 0, memory_order_release);
  atomic_thread_fence(memory_order_release); /* before the entry is used again */
  spans->open_count = count - 1;
}

/* ---- On the collector ---- */

struct taking {
  const struct spans *spans;
  span_taker *take;
  void *context;
};

static bool take_signed(const struct span_record *unsigned_span, void *context) {
  const struct taking *taking = context;
  const struct span_record span = sign(taking->spans, *unsigned_span);
  taking->take(&span, taking->context);
  return true;
}

/* A thread that stays busy with its counts is still marking spans, and sends them soon. */
void spans_take_counts(span_taker *take, void *context) {
  if (!spans_are_used())
    return;
  threads_lock();
  for (struct belonging *block = all_spans.first; block != NULL; block = block->next) {
    struct spans *spans = (struct spans *)block;
    int tries = 0;
    while (tries < BUSY_TRIES && !seize_counts(spans))
      tries++;
    if (tries == BUSY_TRIES)
      continue;
    tally_empty(spans->tally, take_signed, &(struct taking){spans, take, context});
    release_counts(spans);
  }
  threads_unlock();
}

void spans_show_open(span_taker *take, void *context) {
  if (!spans_are_used())
    return;
  threads_lock();
  for (struct belonging *block = all_spans.first; block != NULL; block = block->next)
    show_open((struct spans *)block, take, context);
  threads_unlock();
}

void spans_reset(void) {
  struct spans *spans = self.spans;
  if (!spans_are_used())
    return;
  while (spans_take_trouble() != NULL)
    continue;
  belongings_keep_only(&all_spans, (struct belonging *)spans);
  if (spans == NULL)
    return;
  spans->tally = NULL; /* not freed, because that would copy its pages */
  release_counts(spans);
  for (uint32_t i = 0; i < spans->open_count; i++)
    atomic_store_explicit(&spans->open[i].begin_ns, quick_clock_now_ns(&spans->clock),
                          memory_order_relaxed);
}
