#include "report/modes.h"

#include "profile/merge.h"
#include "report/frame.h"

#include <string.h>

static bool has_mode(const struct profile *profile, uint32_t label_set, const char *mode) {
  return strcmp(profile_label_text(profile, label_set, PROFILE_LABEL_MODE) ?: "", mode) == 0;
}

bool modes_is_kernel(const struct profile *profile, uint32_t label_set) {
  return has_mode(profile, label_set, PROFILE_MODE_KERNEL);
}

bool modes_exist(const struct profile *profile, bool or_user) {
  for (uint32_t i = 0; i < profile->label_sets.count; i++)
    if (modes_is_kernel(profile, i) || (or_user && has_mode(profile, i, PROFILE_MODE_USER)))
      return true;
  return false;
}

static size_t add_leaf(const struct profile *profile, size_t sample, uint32_t *frames, size_t depth,
                       void *leaf) {
  if (!modes_is_kernel(profile, profile->samples.items[sample].label_set) ||
      (depth > 0 && frame_origin(profile, &profile->locations.items[frames[0]]) == ORIGIN_KERNEL))
    return depth;
  memmove(frames + 1, frames, depth * sizeof *frames);
  frames[0] = (uint32_t)*(int *)leaf;
  return depth + 1;
}

int modes_add_leaves(struct profile **profile) {
  if (!modes_exist(*profile, false))
    return 0;
  int leaf = profile_add_named_location(*profile, PROFILE_FRAME_KERNEL);
  return leaf < 0 ? leaf : profile_restack(profile, add_leaf, &leaf);
}
