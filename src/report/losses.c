#include "report/losses.h"

#include "profile/quality.h"

#include <stdio.h>
#include <string.h>

static bool has_location(const struct profile *profile, const char *name) {
  for (uint32_t i = 0; i < profile->locations.count; i++)
    if (profile_location_is(profile, i, name))
      return true;
  return false;
}

static bool has_overflow_root(const struct profile *profile, size_t sample) {
  const uint32_t depth = profile->samples.items[sample].depth;
  return depth > 0 && profile_location_is(profile, profile_frames(profile, sample)[depth - 1],
                                          PROFILE_FRAME_OVERFLOW);
}

static bool has_omitted_frames(const struct profile *profile, size_t sample) {
  for (uint32_t i = 0; i < profile->samples.items[sample].depth; i++)
    if (profile_location_is(profile, profile_frames(profile, sample)[i], PROFILE_FRAME_OMITTED))
      return true;
  return false;
}

static bool has_overflow_label(const struct profile *profile, size_t sample) {
  const struct label_set set = profile->label_sets.items[profile->samples.items[sample].label_set];
  for (uint32_t i = set.first; i < set.first + set.count; i++)
    if (strcmp(profile_string(profile, profile->labels.items[i].text), PROFILE_FRAME_OVERFLOW) == 0)
      return true;
  return false;
}

/* The share is rounded up, so that a small one does not read as none. */
static void add_share(const struct profile *profile, uint32_t type,
                      bool (*is_affected)(const struct profile *, size_t), const char *what,
                      struct losses *losses) {
  double part = 0, whole = 0;
  for (size_t i = 0; i < profile->samples.count; i++) {
    const double value = __builtin_fabs((double)profile_values(profile, i)[type]);
    whole += value;
    part += value > 0 && is_affected(profile, i) ? value : 0;
  }
  if (part == 0)
    return;
  const int tenths = 1000 - (int)((whole - part) * 1000 / whole);
  (void)snprintf(losses->texts[losses->count++], LOSSES_TEXT_SIZE, "overflow: %d.%d%% %s",
                 tenths / 10, tenths % 10, what);
}

void losses_find(const struct profile *profile, uint32_t type, struct losses *losses) {
  losses->count = 0;
  add_share(profile, type, has_overflow_root,
            "has no callers and is under " PROFILE_FRAME_OVERFLOW ": there were too many stacks",
            losses);
  if (has_location(profile, PROFILE_FRAME_OMITTED))
    add_share(profile, type, has_omitted_frames,
              "has " PROFILE_FRAME_OMITTED " for some callers: there were too many stacks", losses);
  add_share(profile, type, has_overflow_label,
            "has " PROFILE_FRAME_OVERFLOW " for a label: there were too many labels", losses);
  losses->measured = losses->count;
  for (size_t i = 0; i < profile->comments.count && losses->count < LOSSES_MAX; i++) {
    const char *comment = profile_string(profile, profile->comments.items[i]);
    if (quality_is_less_detail(comment))
      (void)snprintf(losses->texts[losses->count++], LOSSES_TEXT_SIZE, "%s", comment);
  }
}
