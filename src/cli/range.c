#include "cli/range.h"

#include "base/clock.h"
#include "profile/quality.h"
#include "report/text.h"

#include <inttypes.h>
#include <sys/param.h>

#define HOW_TO_GET_TIMES                                                                           \
  "take a CPU or wall profile with cpuprof record, or with CPUPROFILE_TIMELINE=1"

int range_read(const struct arguments *arguments, bool is_old, struct range *range) {
  const bool has_own = is_old && (option_value(arguments, "old-since") != NULL ||
                                  option_value(arguments, "old-until") != NULL);
  const char *since = has_own ? "old-since" : "since", *until = has_own ? "old-until" : "until";
  *range = (struct range){.until.ns = INT64_MAX,
                          .is_given = option_value(arguments, since) != NULL ||
                                      option_value(arguments, until) != NULL,
                          .extent = {INT64_MAX, 0}};
  const int status = option_moment(arguments, since, &range->since)
                         ?: option_moment(arguments, until, &range->until);
  if (status == STATUS_OK && range->since.is_offset == range->until.is_offset &&
      range->since.ns > range->until.ns)
    return command_usage_error(arguments, "--%s is later than --%s", since, until);
  return status;
}

static int64_t resolve(const struct range *range, struct moment moment) {
  add_saturating(&moment.ns, moment.is_offset ? range->origin_ns : 0);
  return moment.ns;
}

struct time_range range_bounds(const struct range *range) {
  return (struct time_range){resolve(range, range->since), resolve(range, range->until)};
}

int range_refuse_untimed(const char *what) {
  return command_fail("%s needs the times of samples, and the profile has none: " HOW_TO_GET_TIMES,
                      what);
}

int range_refuse_spanless(void) {
  return command_fail(
      "the profile has no such spans: a program marks them with cpuprof_span_begin "
      "and cpuprof_span_end, and must be started by cpuprof record or profile itself");
}

int range_cut(struct range *range, const char *path, bool is_window, struct profile **profile) {
  if (!range->is_given)
    return STATUS_OK;
  if (!timeline_exists(*profile)) {
    range->has_kept = true;
    return is_window ? STATUS_OK
                     : command_fail("--since and --until need a window or times. %s is not one, "
                                    "and has no times: " HOW_TO_GET_TIMES,
                                    path);
  }
  const struct time_range bounds = range_bounds(range), extent = timeline_extent(*profile);
  range->extent = (struct time_range){MIN(range->extent.begin_ns, extent.begin_ns),
                                      MAX(range->extent.end_ns, extent.end_ns)};
  const bool overlaps = bounds.begin_ns < extent.end_ns && bounds.end_ns > extent.begin_ns;
  range->has_kept |= overlaps;
  if (bounds.begin_ns <= extent.begin_ns && bounds.end_ns >= extent.end_ns)
    return STATUS_OK;
  if (overlaps)
    add_saturating(&range->untimed, timeline_untimed_total(*profile, (*profile)->default_type));
  range->has_cut = true;
  return timeline_cut(profile, bounds) == 0 ? STATUS_OK : command_no_memory();
}

static void put_range(struct buffer *text, const struct range *range, struct time_range part) {
  const int64_t origin_ns = range->origin_ns ?: range->extent.begin_ns;
  text_offset(text, part.begin_ns - origin_ns);
  buffer_puts(text, " to ");
  text_offset(text, part.end_ns - origin_ns);
}

int range_describe(const struct range *range, struct profile *sum) {
  if (!range->has_cut)
    return STATUS_OK;
  struct buffer text = {0};
  int status = STATUS_OK;
  if (!range->has_kept) {
    put_range(&text, range, range->extent);
    status = command_fail("the profile has nothing in that time: it runs from %s, and began at "
                          "%" PRId64 ".%03" PRId64 " in Unix seconds",
                          buffer_terminate(&text) ?: "its start", range->extent.begin_ns / NS_PER_S,
                          range->extent.begin_ns % NS_PER_S / NS_PER_MS);
  } else {
    const struct time_range bounds = range_bounds(range);
    buffer_puts(&text, QUALITY_RANGE);
    put_range(&text, range,
              (struct time_range){MAX(bounds.begin_ns, range->extent.begin_ns),
                                  MIN(bounds.end_ns, range->extent.end_ns)});
    if (range->untimed > 0) {
      buffer_puts(&text, ", without the ");
      text_quantity(&text, range->untimed, profile_string(sum, sum->types[sum->default_type].unit),
                    0);
      buffer_puts(&text, " of the whole that have no time, such as " PROFILE_FRAME_UNSAMPLED);
    }
    if (buffer_terminate(&text) == NULL || profile_add_comment(sum, "%s", (char *)text.data) < 0)
      status = command_no_memory();
  }
  buffer_free(&text);
  return status;
}
