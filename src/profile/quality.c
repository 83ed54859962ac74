#include "profile/quality.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define TITLE "title: "
#define CLOCK "clock: %s, %" PRId64 " Hz asked, %" PRId64 " Hz achieved"
#define SAMPLES "samples: %" PRId64 " taken, %" PRId64 " lost, %" PRId64 " truncated"
#define SECONDS "%" PRId64 ".%09" PRId64 " s"
#define TIME "time: " SECONDS " covered, " SECONDS " counted, " SECONDS " in the profiler"

int quality_write(struct profile *profile, const struct quality *quality) {
  int result =
      profile_add_comment(profile, CLOCK, quality->clock, quality->asked_hz, quality->achieved_hz);
  if (result >= 0)
    result =
        profile_add_comment(profile, SAMPLES, quality->samples, quality->lost, quality->truncated);
  if (result >= 0)
    result = profile_add_comment(profile, TIME, quality->covered_ns / NS_PER_S,
                                 quality->covered_ns % NS_PER_S, quality->counted_ns / NS_PER_S,
                                 quality->counted_ns % NS_PER_S, quality->profiler_ns / NS_PER_S,
                                 quality->profiler_ns % NS_PER_S);
  return result < 0 ? result : 0;
}

int quality_replace(struct profile *profile, const struct quality *quality) {
  const int result = profile_remove_comments(profile, quality_is_comment);
  return result < 0 ? result : quality_write(profile, quality);
}

void quality_add(struct quality *sum, const struct quality *part) {
  if (sum->clock[0] == '\0') {
    memcpy(sum->clock, part->clock, sizeof sum->clock);
    sum->asked_hz = part->asked_hz;
  }
  add_saturating(&sum->samples, part->samples);
  add_saturating(&sum->lost, part->lost);
  add_saturating(&sum->truncated, part->truncated);
  add_saturating(&sum->covered_ns, part->covered_ns);
  add_saturating(&sum->counted_ns, part->counted_ns);
  add_saturating(&sum->profiler_ns, part->profiler_ns);
  if (sum->counted_ns > 0)
    sum->achieved_hz =
        (int64_t)(((__int128_t)sum->samples * NS_PER_S + sum->counted_ns / 2) / sum->counted_ns);
}

static bool has_root(const struct profile *profile, size_t sample, const char *name) {
  const uint32_t depth = profile->samples.items[sample].depth;
  return depth > 0 &&
         profile_location_is(profile, profile_frames(profile, sample)[depth - 1], name);
}

int quality_recount(struct profile *profile) {
  const struct quality whole = quality_read(profile);
  struct quality part = {.asked_hz = whole.asked_hz}, sum = {.clock = ""};
  if (whole.clock[0] == '\0' || profile->type_count != 2)
    return 0;
  memcpy(part.clock, whole.clock, sizeof part.clock);
  for (size_t i = 0; i < profile->samples.count; i++) {
    const int64_t *values = profile_values(profile, i);
    const bool is_lost = has_root(profile, i, PROFILE_FRAME_LOST);
    add_saturating(&part.samples, values[0]);
    add_saturating(&part.lost, is_lost ? values[0] : 0);
    add_saturating(&part.truncated, has_root(profile, i, PROFILE_FRAME_TRUNCATED) ? values[0] : 0);
    add_saturating(&part.covered_ns,
                   is_lost || has_root(profile, i, PROFILE_FRAME_UNSAMPLED) ? 0 : values[1]);
    add_saturating(&part.counted_ns, values[1]);
  }
  if (part.counted_ns > 0 && whole.counted_ns > 0)
    part.profiler_ns = (int64_t)((__int128_t)whole.profiler_ns *
                                 MIN(part.counted_ns, whole.counted_ns) / whole.counted_ns);
  quality_add(&sum, &part);
  return quality_replace(profile, &sum);
}

int quality_write_title(struct profile *profile, const char *title) {
  const int result = profile_add_comment(profile, TITLE "%s", title);
  return result < 0 ? result : 0;
}

static const char *after(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Adds the next three numbers in `text` to the sums, which may end early with NULL. Decimal points
 * are ignored, so seconds with nine decimals give nanoseconds. Any tool may have written the
 * comment, so a sum wraps rather than overflows. */
static void add_numbers(const char *text, int64_t *first, int64_t *second, int64_t *third) {
  int64_t *const sums[] = {first, second, third};
  for (size_t i = 0; i < COUNT_OF(sums) && sums[i] != NULL; i++) {
    uint64_t number = 0;
    for (text += strcspn(text, "0123456789"); *text == '.' || (*text >= '0' && *text <= '9');
         text++)
      number = *text == '.' ? number : number * 10 + (uint64_t)(*text - '0');
    *sums[i] = (int64_t)((uint64_t)*sums[i] + number);
  }
}

struct quality quality_read(const struct profile *profile) {
  struct quality quality = {.clock = ""};
  for (size_t i = 0; i < profile->comments.count; i++) {
    const char *comment = profile_string(profile, profile->comments.items[i]);
    const char *clock = after(comment, "clock: ");
    if (clock != NULL && quality.clock[0] == '\0') {
      snprintf(quality.clock, sizeof quality.clock, "%.*s", (int)strcspn(clock, ","), clock);
      add_numbers(clock, &quality.asked_hz, &quality.achieved_hz, NULL);
    } else if (after(comment, "samples: ") != NULL) {
      add_numbers(comment, &quality.samples, &quality.lost, &quality.truncated);
    } else if (after(comment, "time: ") != NULL) {
      add_numbers(comment, &quality.covered_ns, &quality.counted_ns, &quality.profiler_ns);
    }
  }
  return quality;
}

bool quality_is_comment(const char *comment) {
  return after(comment, "clock: ") != NULL || after(comment, "samples: ") != NULL ||
         after(comment, "time: ") != NULL;
}

bool quality_is_not_sampled(const char *comment) {
  return after(comment, QUALITY_NOT_SAMPLED) != NULL;
}

bool quality_is_range(const char *comment) { return after(comment, QUALITY_RANGE) != NULL; }

bool quality_is_less_detail(const char *comment) {
  return after(comment, QUALITY_LESS_DETAIL) != NULL;
}

const char *quality_read_title(const struct profile *profile) {
  for (size_t i = 0; i < profile->comments.count; i++) {
    const char *title = after(profile_string(profile, profile->comments.items[i]), TITLE);
    if (title != NULL)
      return title;
  }
  return "";
}
