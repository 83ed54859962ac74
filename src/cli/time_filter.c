#include "cli/time_filter.h"

#include "base/memory.h"
#include "base/starts_with.h"
#include "cli/filter.h"
#include "cli/range.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define THREAD_DEMAND PROFILE_LABEL_THREAD_ID "="

bool time_filter_is_given(const struct arguments *arguments) {
  return option_value(arguments, "slower-than") != NULL || option_value(arguments, "span") != NULL;
}

bool time_filter_takes_label(const struct profile *profile, const char *demand) {
  return timeline_exists(profile) && starts_with(demand, THREAD_DEMAND);
}

struct thread_choice {
  const struct arguments *arguments;
  const struct profile *profile;
};

/* True of any id, even -1, if no thread is asked for. */
static bool is_wanted_thread(int32_t tid, const void *context) {
  const struct thread_choice *choice = context;
  bool is_any_named = false;
  size_t cursor = 0;
  for (const char *demand; (demand = option_next(choice->arguments, "label", &cursor)) != NULL;) {
    if (!time_filter_takes_label(choice->profile, demand))
      continue;
    if (tid > 0 && strtol(demand + strlen(THREAD_DEMAND), NULL, 10) == tid)
      return true;
    is_any_named = true;
  }
  return !is_any_named;
}

/* Marks the spans' names, by string, that match any --span; or all. */
static bool *match_names(const struct arguments *arguments, const struct profile *profile) {
  bool *matched = memory_alloc(profile->strings.count);
  size_t cursor = 0;
  if (matched != NULL && option_value(arguments, "span") == NULL)
    memset(matched, true, profile->strings.count);
  for (const char *text;
       matched != NULL && (text = option_next(arguments, "span", &cursor)) != NULL;) {
    struct pattern pattern;
    pattern_compile(&pattern, text);
    for (string_id id = 0; id < profile->strings.count; id++)
      matched[id] |= pattern_matches(&pattern, profile_string(profile, id));
    pattern_free(&pattern);
  }
  return matched;
}

static bool has_matched_name(const struct timed_span *span, const void *matched) {
  return ((const bool *)matched)[span->name];
}

static int keep_inside(struct profile *profile, int64_t least_ns) {
  bool *wanted = memory_alloc(profile->timeline.spans.count);
  int64_t untimed_count = 0;
  for (size_t i = 0; wanted != NULL && i < profile->timeline.spans.count; i++) {
    const struct timed_span *span = &profile->timeline.spans.items[i];
    wanted[i] = span_length_ns(span) >= least_ns;
    add_saturating(&untimed_count, wanted[i] ? span->count - 1 : 0);
  }
  const bool ok = wanted != NULL && timeline_keep_inside(profile, wanted) == 0;
  memory_free(wanted);
  if (untimed_count > 0)
    command_warn("%" PRId64 " of those spans were only counted, so their samples are left out: "
                 "a higher --slower-than is exact",
                 untimed_count);
  return ok ? STATUS_OK : command_no_memory();
}

static int keep_spans(const struct arguments *arguments, struct profile *profile) {
  int64_t least_ns = 0;
  if (option_seconds(arguments, "slower-than", true, &least_ns) != STATUS_OK)
    return STATUS_USAGE;
  if (!timeline_exists(profile))
    return range_refuse_untimed(option_value(arguments, "span") != NULL ? "--span"
                                                                        : "--slower-than");
  if (profile->timeline.spans.count == 0)
    return range_refuse_spanless();
  bool *matched = match_names(arguments, profile);
  if (matched == NULL)
    return command_no_memory();
  timeline_keep_spans(profile, has_matched_name, matched);
  memory_free(matched);
  return keep_inside(profile, least_ns);
}

int time_filter_apply(const struct arguments *arguments, struct profile *profile, bool *has_cut) {
  const int status = time_filter_is_given(arguments) ? keep_spans(arguments, profile) : STATUS_OK;
  struct thread_choice choice = {arguments, profile};
  *has_cut = time_filter_is_given(arguments);
  if (status == STATUS_OK && !is_wanted_thread(-1, &choice)) {
    timeline_keep_threads(profile, is_wanted_thread, &choice);
    *has_cut = true;
  }
  return status;
}
