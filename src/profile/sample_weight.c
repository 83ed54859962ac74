#include "profile/sample_weight.h"

#include "base/memory.h"
#include "profile/quality.h"
#include "profile/thin.h"
#include "profile/timeline.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* Read these as nanoseconds. They suit a heap's bytes too, which are sampled every 512 KiB. */
enum {
  LEAST_TOTAL = 20000000,
  LEAST_WEIGHT = 100000,  /* a sample weighs 250,000 at the highest rate, give or take */
  MOST_WEIGHT = 12500000, /* a sample at the library's default rate, and a margin */
  DEFAULT_WEIGHT = 10000000,
  LEAST_RARE_WEIGHT = 1000 /* even a part of a sample weighs this much */
};

enum {
  RARE_ONE_IN = 20,    /* a stack with a larger share of the total is not rare */
  LEAST_SAMPLES = 100, /* assumed of a file without rare stacks, so that growth by half shows */
};

/* In a thinned profile, one stack was drawn to stand for several samples, so the noise is that of
 * fewer and heavier ones. Most stacks are rare, so the count that three quarters of them stay
 * within tells how many were merged. It is found to a power of two. */
static double samples_per_draw(const struct profile *profile, uint32_t count_type) {
  bool is_thinned = false;
  for (size_t i = 0; i < profile->comments.count; i++)
    is_thinned |= thin_is_comment(profile_string(profile, profile->comments.items[i]));
  for (int64_t most = 1; is_thinned && most < INT32_MAX; most *= 2) {
    size_t within = 0;
    for (size_t i = 0; i < profile->samples.count; i++)
      within += profile_values(profile, i)[count_type] <= most;
    if (within >= profile->samples.count / 4 * 3)
      return (double)most;
  }
  return 1;
}

/* In a part of a coarsened timeline, too, one event was drawn to stand for several samples. */
static double samples_per_event(const struct profile *profile, uint32_t count_type) {
  bool is_cut = false;
  int64_t samples = 0, events = 0;
  for (size_t i = 0; i < profile->comments.count; i++)
    is_cut |= quality_is_range(profile_string(profile, profile->comments.items[i]));
  for (size_t i = 0; is_cut && i < profile->timeline.events.count; i++) {
    if (profile->timeline.events.items[i].spread_ns == 0) {
      add_saturating(&samples, timeline_values(profile, i)[count_type]);
      events++;
    }
  }
  return samples > events ? (double)samples / (double)events : 1;
}

double sample_weight_stated(const struct profile *profile, uint32_t type) {
  const int count_type = profile_find_type(profile, "samples", "count");
  const int64_t count = count_type >= 0 ? profile_total(profile, (uint32_t)count_type) : 0;
  if (count > 0)
    return (double)profile_total(profile, type) / (double)count;
  return profile->period_type.unit == profile->types[type].unit ? (double)profile->period : 0;
}

double sample_weight_of_noise(const struct profile *profile, uint32_t type) {
  const int count_type = profile_find_type(profile, "samples", "count");
  return sample_weight_stated(profile, type) *
         (count_type >= 0 ? MAX(samples_per_draw(profile, (uint32_t)count_type),
                                samples_per_event(profile, (uint32_t)count_type))
                          : 1);
}

/* Such a stack holds what is left over, which may be any amount. */
static bool is_gap(const struct profile *profile, size_t sample) {
  if (profile->samples.items[sample].depth == 0)
    return false;
  const struct location *leaf = &profile->locations.items[profile_frames(profile, sample)[0]];
  if (leaf->line_count == 0)
    return false;
  const char *name = profile_string(profile, profile_function(profile, leaf, 0)->name);
  return strcmp(name, PROFILE_FRAME_UNSAMPLED) == 0 || strcmp(name, PROFILE_FRAME_LOST) == 0;
}

/* `values` are sorted. Returns 0 if they look like counts. The rarest stacks of a real profile were
 * sampled once, so they show the weight. The value a tenth of the way up stands for them, as the
 * very lightest may be parts of samples. */
static int64_t weight_of_light_stacks(const int64_t *values, size_t count) {
  if (count == 0 || values[count / 10] < LEAST_RARE_WEIGHT || values[count / 2] < LEAST_WEIGHT)
    return 0;
  size_t first = 0;
  while (values[first] < LEAST_WEIGHT)
    first++;
  return values[first + (count - first) / 10];
}

int sample_weight_estimate(const struct profile *profile, struct sample_weight *out) {
  *out = (struct sample_weight){0};
  const uint32_t type = profile->default_type;
  const int64_t total = profile_total(profile, type);
  if (profile_find_type(profile, "samples", "count") != (int)type || profile->period != 0 ||
      total < LEAST_TOTAL)
    return 0;
  int64_t *values = memory_alloc(profile->samples.count * sizeof *values);
  if (values == NULL)
    return -ENOMEM;
  size_t count = 0;
  for (size_t i = 0; i < profile->samples.count; i++)
    if (profile_values(profile, i)[type] > 0 && !is_gap(profile, i))
      values[count++] = profile_values(profile, i)[type];
  array_sort_by_key(values, count,
                    sizeof *values); /* they are positive, so they sort as unsigned */
  const int64_t weight = weight_of_light_stacks(values, count);
  memory_free(values);
  out->is_assumed = weight > MIN(MOST_WEIGHT, total / RARE_ONE_IN);
  out->value = out->is_assumed ? MIN(DEFAULT_WEIGHT, total / LEAST_SAMPLES) : weight;
  return 0;
}

void sample_weight_share(struct sample_weight *a, struct sample_weight *b) {
  if (a->is_assumed && b->is_assumed)
    a->value = b->value = MIN(a->value, b->value);
  else if (a->is_assumed && b->value > 0)
    a->value = b->value;
  else if (b->is_assumed && a->value > 0)
    b->value = a->value;
}
