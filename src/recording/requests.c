/* What host threads ask of recordings. Each request is one call on the collector. */
#include "base/clock.h"
#include "base/memory.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "recording/finish.h"

#include <errno.h>

struct request {
  struct leftover leftover; /* first, so that a pointer to it is one to the whole */
  const void *owner;
  const char *title;
  size_t most;
  bool stops, wants_draft;
  struct feed feed;
  struct draft draft;
  struct error error;
  int result;
};

static const char any_recorder; /* stands for an owner */

static int pass_on(const struct request *request, struct draft *out, struct error *error) {
  if (request->result < 0 && error != NULL && request->error.text[0] != '\0')
    *error = request->error;
  if (request->result == 0 && out != NULL)
    *out = request->draft;
  return request->result;
}

static enum detail detail_of(const struct request *request) {
  return (request->feed.flags & CPUPROF_NO_DWARF) != 0 ? DETAIL_NAMES : DETAIL_LINES;
}

static void start(void *argument) {
  struct request *request = argument;
  size_t count = 0;
  struct recording *recording = recording_find(request->owner, NULL);
  for (; recording != NULL; recording = recording->next)
    count += recording->owner == request->owner;
  if (recording_find(request->owner, request->feed.sampling.title ?: "") != NULL)
    request->result = -EALREADY;
  else if (count >= request->most)
    request->result = -ENOSPC;
  else
    request->result = recording_open(
        &(struct recording){.owner = request->owner, .feeds = {request->feed}, .feed_count = 1},
        &recording, &request->error);
}

int recording_start(const void *owner, size_t most, struct feed feed, struct error *error) {
  struct request request = {.owner = owner, .most = most, .feed = feed};
  int result = session_check_options(&feed.sampling, error);
  if (result == 0)
    result = profiler_hold(error);
  if (result < 0)
    return result;
  collector_call(start, &request);
  if (request.result < 0)
    profiler_release();
  return pass_on(&request, NULL, error);
}

static void take(void *argument) {
  struct request *request = argument;
  struct recording *recording = request->owner == &any_recorder
                                    ? recording_find_recorder()
                                    : recording_find(request->owner, request->title);
  if (recording == NULL)
    request->result = -ESRCH;
  else if (request->wants_draft)
    request->result = draft_make(&recording->feeds[0], READ_SO_FAR, detail_of(request),
                                 &request->draft, &request->error);
  if (request->result == 0 && request->stops)
    recording_close(recording);
}

/* A draft with a job keeps a hold: that of the stopped recording, or else a new one. */
static int take_draft(const void *owner, const char *title, bool stops, unsigned flags,
                      struct draft *out, struct error *error) {
  struct request request = {.owner = owner,
                            .title = title,
                            .stops = stops,
                            .wants_draft = out != NULL,
                            .feed.flags = flags};
  if (!profiler_is_held_here())
    return -ESRCH;
  collector_call(take, &request);
  if (request.result == 0 && stops && request.draft.job == NULL)
    profiler_release();
  if (!stops && request.draft.job != NULL && profiler_hold(NULL) < 0) {
    lines_job_free(request.draft.job);
    request.draft.job = NULL;
  }
  return pass_on(&request, out, error);
}

int recording_snapshot(const void *owner, const char *title, unsigned flags, struct draft *out,
                       struct error *error) {
  return take_draft(owner, title, false, flags, out, error);
}

int recording_snapshot_recorder(struct draft *out, struct error *error) {
  return take_draft(&any_recorder, NULL, false, 0, out, error);
}

int recording_stop(const void *owner, const char *title, unsigned flags, struct draft *out,
                   struct error *error) {
  return take_draft(owner, title, true, flags, out, error);
}

static void read_once(void *argument) {
  struct request *request = argument;
  if (request->result == 0)
    request->result = draft_make(&request->feed, READ_SO_FAR, detail_of(request), &request->draft,
                                 &request->error);
  feed_close(&request->feed);
  request->feed.gathered = NULL;
}

static void discard(struct leftover *leftover) {
  struct request *request = (struct request *)leftover;
  feed_close(&request->feed);
  lines_job_free(request->draft.job);
  profile_free(request->draft.profile);
  memory_free(request);
}

static int64_t time_left_ns(const struct feed *feed) {
  return feed->deadline_ns != 0 ? feed->deadline_ns - clock_read_ns(CLOCK_MONOTONIC)
                                : COLLECTOR_NO_LIMIT;
}

/* Takes over the caller's hold. The request is on the heap, as it may outlive this call. */
static int take_once_held(const struct feed *feed, struct draft *out, struct error *error) {
  struct request *request = memory_alloc(sizeof *request);
  if (request == NULL) {
    profile_free(feed->before);
    profiler_release();
    return error_no_memory(error);
  }
  request->leftover.discard = discard;
  request->feed = *feed;
  if (sources[feed->kind]->gather != NULL)
    request->result = sources[feed->kind]->gather(&request->feed, &request->error);
  if (request->result == -ETIMEDOUT ||
      !collector_call_within(read_once, request, time_left_ns(feed))) {
    collector_abandon(&request->leftover);
    profiler_release_later();
    return error_set(error, ETIMEDOUT, RECORDING_TIMED_OUT);
  }
  const int result = pass_on(request, out, error);
  if (request->draft.job == NULL)
    profiler_release();
  else if (feed->deadline_ns != 0) /* the rest of the time is for ending the job, and for text */
    out->deadline_ns = feed->deadline_ns - time_left_ns(feed) / 5;
  memory_free(request);
  return result;
}

static void do_nothing(void *argument) { (void)argument; }

int recording_take_once(struct feed feed, struct draft *out, struct error *error) {
  if (feed.kind == KIND_THREADS && feed.deadline_ns == 0)
    feed.deadline_ns = clock_read_ns(CLOCK_MONOTONIC) + CPUPROF_DEFAULT_DUMP_MS * NS_PER_MS;
  int result = source_check(feed.kind, error);
  /* A thread that is stuck in fork holds all our locks, the heap's too. */
  if (result == 0 && feed.deadline_ns != 0 && profiler_is_held_here() &&
      !collector_call_within(do_nothing, NULL, time_left_ns(&feed)))
    result = error_set(error, ETIMEDOUT, RECORDING_TIMED_OUT);
  if (result == 0)
    result = profiler_hold(error);
  if (result == 0)
    return take_once_held(&feed, out, error);
  profile_free(feed.before);
  return result;
}
