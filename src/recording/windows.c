#include "recording/windows.h"

#include "base/clock.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "recording/ending.h"
#include "recording/recording.h"
#include "sink/folder/folder.h"
#include "source/sampling.h"

#include <errno.h>

#define DEFAULT_LENGTH_NS (60 * NS_PER_S)

static const char owner;

struct request {
  const struct sink_type *type;
  struct sink *sink;
  const struct window_options *options;
  struct error *error;
  int result;
};

/* Where the sink of this type is, or else the end of the list. */
static struct sink **link_of(struct recording *recording, const struct sink_type *type) {
  struct sink **link = &recording->sinks;
  while (*link != NULL && (*link)->type != type)
    link = &(*link)->next;
  return link;
}

static int open_windows(struct sink *sink, const struct window_options *options,
                        struct error *error) {
  struct recording plan = {.owner = &owner,
                           .schedule = SCHEDULE_WINDOWS,
                           .window_ns = options->length_ns ?: DEFAULT_LENGTH_NS,
                           .sinks = sink,
                           .feeds = {sampling_feed(options->sampling)},
                           .feed_count = 1};
  /* Holders have the sample types of waits, so a folder or a server would add the two up. */
  for (enum kind kind = 0; kind < KIND_COUNT && plan.feed_count < RECORDING_MAX_FEEDS; kind++)
    if (sources[kind]->sites != NULL && kind != KIND_HOLDERS)
      plan.feeds[plan.feed_count++].kind = kind;
  struct recording *recording;
  return recording_open(&plan, &recording, error);
}

static void add_sink(void *argument) {
  struct request *request = argument;
  struct recording *recording = recording_find(&owner, NULL);
  if (recording == NULL) {
    request->result = open_windows(request->sink, request->options, request->error);
  } else if (*link_of(recording, request->sink->type) == NULL) {
    *link_of(recording, request->sink->type) = request->sink;
  } else {
    request->result = -EBUSY;
    sink_free(request->sink);
  }
}

int windows_add_sink(struct sink *sink, const struct window_options *options, struct error *error) {
  struct request request = {.sink = sink, .options = options, .error = error};
  request.result = session_check_options(&options->sampling, error);
  if (request.result == 0)
    request.result = ending_watch(error);
  if (request.result == 0)
    collector_call(add_sink, &request);
  else
    sink_free(sink);
  return request.result;
}

static void find_sink(void *argument) {
  struct request *request = argument;
  struct recording *recording = recording_find(&owner, NULL);
  request->sink = recording != NULL ? *link_of(recording, request->type) : NULL;
}

static void remove_sink(void *argument) {
  struct request *request = argument;
  find_sink(request);
  if (request->sink == NULL)
    return;
  struct recording *recording = recording_find(&owner, NULL);
  const bool is_last = recording->sinks->next == NULL;
  recording->has_windows = true; /* so that even an empty one is wanted */
  recording_save(recording, is_last ? OCCASION_LAST : OCCASION_SCHEDULE, false);
  if (!is_last) {
    *link_of(recording, request->type) = request->sink->next;
    sink_free(request->sink);
  }
}

static bool call_for_sink(void (*function)(void *argument), const struct sink_type *type) {
  struct request request = {.type = type};
  if (profiler_is_held_here())
    collector_call(function, &request);
  return request.sink != NULL;
}

bool windows_remove_sink(const struct sink_type *type) { return call_for_sink(remove_sink, type); }
bool windows_have_sink(const struct sink_type *type) { return call_for_sink(find_sink, type); }

int windows_add_folder(const char *path, struct retention_limits limits,
                       const struct window_options *options, struct error *error) {
  struct sink *sink = NULL;
  /* The first look spares a refused call the making of its folder. */
  int result = windows_have_sink(&folder_sink_type)
                   ? -EBUSY
                   : folder_sink_create(path, limits, &sink, error);
  if (result == 0)
    result = windows_add_sink(sink, options, error);
  return result == -EBUSY ? error_set(error, EBUSY, "windows are being written to a folder already")
                          : result;
}
