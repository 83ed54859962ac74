/* The list of recordings, which only the collector touches. */
#include "recording/recording.h"

#include "base/clock.h"
#include "base/memory.h"
#include "process/collector.h"
#include "process/task_limit.h"
#include "process/warning.h"
#include "recording/ending.h"
#include "recording/finish.h"
#include "recording/schedule.h"
#include "signal/record.h"

#include <errno.h>
#include <string.h>

static struct recording *recordings; /* newest first */
static struct recording *inherited;  /* in a forked child, those that are yet to begin again */

/* What recordings_may_need_saving knows: a bit for each kind that a lasting recording has, and
 * MUST_SAVE if one would be saved even without news. Relaxed. */
enum { MUST_SAVE = 1 << KIND_COUNT };
static _Atomic unsigned lasting_kinds;

static void note_lasting_kinds(void) {
  unsigned kinds = 0;
  for (struct recording *at = recordings; at != NULL; at = at->next) {
    for (size_t i = 0; at->sinks != NULL && i < at->feed_count; i++)
      kinds |= 1U << at->feeds[i].kind;
    if (at->sinks != NULL && finish_is_wanted(at, OCCASION_LAST))
      kinds |= MUST_SAVE;
  }
  atomic_store_explicit(&lasting_kinds, kinds, memory_order_relaxed);
}

bool recordings_may_need_saving(void) {
  const unsigned kinds = atomic_load_explicit(&lasting_kinds, memory_order_relaxed);
  bool may_need = (kinds & MUST_SAVE) != 0;
  for (enum kind kind = 0; kind < KIND_COUNT; kind++)
    may_need |= (kinds >> kind & 1) != 0 && source_may_have_news(kind);
  return may_need;
}

static void set_running(const struct recording *recording, bool is_running) {
  if (recording->is_running != NULL)
    atomic_store_explicit(recording->is_running, is_running, memory_order_relaxed);
}

static int open_feeds(struct recording *recording, struct error *error) {
  int result = 0;
  for (size_t i = 0; i < recording->feed_count && result == 0; i++)
    result = feed_open(&recording->feeds[i], recording->schedule == SCHEDULE_WINDOWS, error);
  schedule_begin(recording);
  return result;
}

static void close_feeds(struct recording *recording) {
  for (size_t i = 0; i < recording->feed_count; i++)
    feed_close(&recording->feeds[i]);
}

int recording_open(const struct recording *plan, struct recording **out, struct error *error) {
  const char *title = plan->feeds[0].sampling.title ?: "";
  struct recording *recording = memory_alloc(sizeof *recording + strlen(title) + 1);
  if (recording == NULL) {
    sink_free(plan->sinks);
    return error_no_memory(error);
  }
  *recording = *plan;
  recording->feeds[0].sampling.title = memcpy(recording->title, title, strlen(title) + 1);
  recording->next = recordings;
  recordings = recording;
  const int result = open_feeds(recording, error);
  if (result < 0) {
    recording_close(recording);
    return result;
  }
  set_running(recording, true);
  note_lasting_kinds();
  *out = recording;
  return 0;
}

struct recording *recording_find(const void *owner, const char *title) {
  struct recording *at = recordings;
  while (at != NULL && (at->owner != owner || (title != NULL && strcmp(at->title, title) != 0)))
    at = at->next;
  return at;
}

struct recording *recording_find_recorder(void) {
  struct recording *at = recordings;
  while (at != NULL && at->feeds[0].sampling.last_ns == 0)
    at = at->next;
  return at;
}

void recording_close(struct recording *recording) {
  struct recording **link = &recordings;
  while (*link != recording)
    link = &(*link)->next;
  *link = recording->next;
  set_running(recording, false);
  close_feeds(recording);
  for (struct sink *sink; (sink = recording->sinks) != NULL; sink_free(sink))
    recording->sinks = sink->next;
  memory_free(recording);
  note_lasting_kinds();
}

void recording_warn(struct recording *recording, const struct error *error) {
  if (!recording->has_warned)
    warn_user(error);
  recording->has_warned = true;
}

void recording_save(struct recording *recording, enum occasion occasion, bool wants_lines) {
  struct error error;
  if (finish_is_wanted(recording, occasion) &&
      finish_to_sinks(recording, occasion, wants_lines, &error) < 0)
    recording_warn(recording, &error);
  if (occasion == OCCASION_LAST)
    recording_close(recording);
  else
    note_lasting_kinds();
}

void recordings_save(enum occasion occasion, bool wants_lines) {
  for (struct recording *at = recordings, *next; at != NULL; at = next) {
    next = at->next;
    if (at->sinks != NULL)
      recording_save(at, occasion, wants_lines);
  }
}

/* The children cannot say this themselves, as they have no thread to do it. */
static void warn_if_children_lack_threads(void) {
  static bool has_warned;
  struct error error;
  if (has_warned || atomic_load_explicit(&recorder.fork_frame, memory_order_relaxed) == 0 ||
      !task_limit_is_near())
    return;
  has_warned = true;
  error_set(&error, EAGAIN,
            "tasks are near their limit, so forked children get no thread of the profiler: they "
            "push nothing, and write one window at their end");
  warn_user(&error);
}

/* A write that the end of the process cut short would leave its temporary file behind. */
int64_t recordings_pass(int64_t now_ns) {
  int64_t sleep_ns = INT64_MAX;
  for (struct recording *at = recordings; at != NULL && !ending_is_near(); at = at->next) {
    if (at->schedule == SCHEDULE_WINDOWS)
      warn_if_children_lack_threads();
    const int64_t wanted_ns = schedule_pass(at, now_ns);
    sleep_ns = wanted_ns < sleep_ns ? wanted_ns : sleep_ns;
  }
  return sleep_ns;
}

/* Those without sinks are dropped but not freed, because freeing would copy their pages. */
void recordings_reset(void) {
  for (struct recording **link = &recordings; *link != NULL;) {
    struct recording *recording = *link;
    if (recording->sinks == NULL) {
      *link = recording->next;
      continue;
    }
    close_feeds(recording);
    recording->has_windows = false;
    for (struct sink *sink = recording->sinks; sink != NULL; sink = sink->next)
      if (sink->type->inherit != NULL)
        sink->type->inherit(sink);
    link = &recording->next;
  }
  inherited = recordings;
  recordings = NULL;
  atomic_store_explicit(&lasting_kinds, 0, memory_order_relaxed);
}

static void open_inherited(void *unused) {
  (void)unused;
  struct recording **last = &recordings;
  while (*last != NULL)
    last = &(*last)->next;
  *last = inherited;
  for (struct recording *at; (at = inherited) != NULL;) {
    struct error error;
    inherited = at->next;
    if (open_feeds(at, &error) < 0) {
      recording_warn(at, &error);
      recording_close(at);
    }
  }
  note_lasting_kinds();
}

void recordings_begin_again(void) {
  if (inherited != NULL)
    collector_call(open_inherited, NULL);
}
