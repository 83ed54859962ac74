#include "profile/thin.h"

#include "base/memory.h"
#include "profile/quality.h"
#include "profile/table.h"
#include "profile/timeline.h"

#include <sys/param.h>

static const char WITHIN_FUNCTIONS[] = QUALITY_LESS_DETAIL
    "rare stacks were merged to save memory, so callers and lines rest on fewer samples";
static const char ACROSS_FUNCTIONS[] = QUALITY_LESS_DETAIL
    "rare stacks were merged to save memory, so rare functions rest on fewer samples";

/* A stack counts as rare up to this many times the mean value of a stack. Past that, keeping each
 * function exact would cost too many callers. */
enum { RARE_MOST_MEANS = 16 };

struct entry {
  uint64_t path; /* sorts stacks with the same callers together */
  uint32_t sample, function;
};

struct thinning {
  struct profile *profile;
  uint64_t seed;
  struct entry *entries; /* one for each sample */
  uint32_t *heirs;       /* by sample: the one that takes its values, or itself */
  uint32_t *locations;   /* by location: its new index plus one, or 0 if it goes */
  uint32_t room[PROFILE_MAX_SHARED_DEPTH];
};

/* Sixteen digits, each a hash of the callers from the root to a greater depth than the last. */
static uint64_t path_of(const uint32_t *stack, uint32_t depth) {
  uint64_t path = 0, hash = 0;
  for (uint32_t digit = 0, level = 0; digit < 16; digit++) {
    for (const uint32_t end = MIN(depth, level + 2 + digit / 2); level < end; level++)
      hash = hash * 0x9e3779b1U + stack[depth - 1 - level];
    path = path << 4 | (hash_word(hash + digit) & 15);
  }
  return path;
}

static uint32_t function_of(const struct profile *profile, uint32_t index) {
  const struct location *location = &profile->locations.items[index];
  return location->line_count > 0
             ? profile_line(profile, location, location->line_count - 1)->function
             : (uint32_t)profile->functions.count + index;
}

static void list_entries(struct thinning *thinning) {
  const struct profile *profile = thinning->profile;
  for (uint32_t i = 0; i < profile->samples.count; i++) {
    const uint32_t depth = profile->samples.items[i].depth;
    thinning->entries[i] = (struct entry){0, i, UINT32_MAX};
    if (depth == 0)
      continue;
    const uint32_t *stack = profile_stack(profile, i, thinning->room);
    thinning->entries[i] = (struct entry){path_of(stack, depth), i, function_of(profile, stack[0])};
  }
}

static int compare_groups(const struct profile *profile, const struct entry *a,
                          const struct entry *b) {
  return COMPARE(a->function, b->function)
             ?: COMPARE(profile->samples.items[a->sample].label_set,
                        profile->samples.items[b->sample].label_set);
}

static int compare_entries(const void *left, const void *right, void *profile) {
  const struct entry *a = left, *b = right;
  return compare_groups(profile, a, b) ?: COMPARE(a->path, b->path);
}

static int64_t value_of(const struct profile *profile, uint32_t sample) {
  return MAX(profile_values(profile, sample)[profile->default_type], 0);
}

static uint64_t draw_below(struct thinning *thinning, int64_t limit) {
  return (uint64_t)((__uint128_t)hash_word(hash_word(++thinning->seed)) * (uint64_t)limit >> 64);
}

/* Merges the rare stacks of one group from entry `first` on, until they are together no longer
 * rare. Returns the entry after the last that it has looked at. */
static size_t merge_run(struct thinning *thinning, size_t first, int64_t rare) {
  const struct profile *profile = thinning->profile;
  const struct entry *entries = thinning->entries;
  uint32_t heir = entries[first].sample;
  int64_t sum = value_of(profile, heir);
  size_t end = first + 1;
  for (; sum < rare && end < profile->samples.count &&
         compare_groups(profile, &entries[first], &entries[end]) == 0;
       end++) {
    const int64_t value = value_of(profile, entries[end].sample);
    if (value >= rare)
      continue;
    add_saturating(&sum, value);
    if (draw_below(thinning, sum) < (uint64_t)value)
      heir = entries[end].sample;
  }
  for (size_t i = first; i < end; i++) {
    const uint32_t sample = entries[i].sample;
    thinning->heirs[sample] = value_of(profile, sample) < rare ? heir : sample;
  }
  return end;
}

/* Chooses the heirs, for stacks with a value below `rare`. Returns whether that frees enough. */
static bool merge_below(struct thinning *thinning, int64_t rare) {
  const struct profile *profile = thinning->profile;
  for (size_t i = 0; i < profile->samples.count;)
    i = merge_run(thinning, i, rare);
  size_t samples = 0, frames = 0;
  for (uint32_t i = 0; i < profile->samples.count; i++) {
    samples += thinning->heirs[i] == i;
    frames += thinning->heirs[i] == i ? profile->samples.items[i].depth : 0;
  }
  return samples <= profile->samples.count / 4 * 3 &&
         frames <= (profile->frames.count + profile->shared_frames) / 4 * 3;
}

/* Raises the value below which a stack is rare until enough are merged. */
static bool choose_heirs(struct thinning *thinning) {
  struct profile *profile = thinning->profile;
  const size_t count = profile->samples.count;
  array_sort(thinning->entries, count, sizeof(struct entry), compare_entries, profile);
  const int64_t mean = profile_total(profile, profile->default_type) / (int64_t)count;
  const int64_t most = MIN(mean, INT64_MAX / 2 / RARE_MOST_MEANS) * RARE_MOST_MEANS;
  int64_t rare = most;
  for (uint32_t i = 0; i < count; i++)
    rare = MIN(rare, value_of(profile, i));
  while (rare < most) {
    rare += rare / 2 + 1;
    if (merge_below(thinning, rare))
      return true;
  }
  return false;
}

/* Gives `thinned` the locations that the heirs need, in their old order, so that those which have
 * been named still come first. */
static int carry_locations(struct thinning *thinning, struct profile *thinned) {
  const struct profile *profile = thinning->profile;
  for (uint32_t i = 0; i < profile->samples.count; i++) {
    const uint32_t depth = thinning->heirs[i] == i ? profile->samples.items[i].depth : 0;
    const uint32_t *stack = profile_stack(profile, i, thinning->room);
    for (uint32_t frame = 0; frame < depth; frame++)
      thinning->locations[stack[frame]] = 1;
  }
  for (size_t i = 0; i < profile->locations.count; i++) {
    const struct location *old = &profile->locations.items[i];
    if (thinning->locations[i] == 0)
      continue;
    const int index = profile_add_location(
        thinned, old->mapping, old->address,
        old->line_count > 0 ? profile_line(profile, old, 0) : NULL, old->line_count);
    if (index < 0)
      return index;
    thinning->locations[i] = (uint32_t)index + 1;
  }
  return 0;
}

/* In the order of their paths, each stack has nearly all that it can share in the one before. */
static int carry_samples(struct thinning *thinning, struct profile *thinned, uint32_t *moved) {
  const struct profile *profile = thinning->profile;
  array_sort_by_key(thinning->entries, profile->samples.count, sizeof(struct entry));
  for (size_t i = 0; i < profile->samples.count; i++) {
    const uint32_t index = thinning->entries[i].sample;
    const struct sample *sample = &profile->samples.items[index];
    if (thinning->heirs[index] != index)
      continue;
    const uint32_t *stack = profile_stack(profile, index, thinning->room);
    for (uint32_t frame = 0; frame < sample->depth; frame++)
      thinning->room[frame] = thinning->locations[stack[frame]] - 1;
    const int added =
        profile_add_shared_sample(thinned, thinning->room, sample->depth, sample->label_set,
                                  profile_values(profile, index), thinned->samples.count - 1);
    if (added < 0)
      return added;
    moved[index] = (uint32_t)added;
  }
  for (uint32_t i = 0; i < profile->samples.count; i++) {
    moved[i] = moved[thinning->heirs[i]];
    for (uint32_t type = 0; thinning->heirs[i] != i && type < profile->type_count; type++)
      add_saturating(&profile_values(thinned, moved[i])[type], profile_values(profile, i)[type]);
  }
  return 0;
}

static void exchange_tables(struct profile *profile, struct profile *thinned) {
#define EXCHANGE(member)                                                                           \
  ({                                                                                               \
    const __typeof__(profile->member) old = profile->member;                                       \
    profile->member = thinned->member;                                                             \
    thinned->member = old;                                                                         \
  })
  EXCHANGE(lines);
  EXCHANGE(locations);
  EXCHANGE(frames);
  EXCHANGE(samples);
  EXCHANGE(values);
  EXCHANGE(shared_frames);
  EXCHANGE(indexes->of[TABLE_LOCATIONS]);
  EXCHANGE(indexes->of[TABLE_SAMPLES]);
#undef EXCHANGE
  profile->thinnings++;
}

/* The new tables are made apart, in `thinned`, so that a failure leaves the profile whole. */
static int thin_into(struct thinning *thinning, struct profile *thinned, uint32_t *moved) {
  struct profile *profile = thinning->profile;
  const char *comment = WITHIN_FUNCTIONS;
  list_entries(thinning);
  if (!choose_heirs(thinning)) {
    comment = ACROSS_FUNCTIONS;
    for (size_t i = 0; i < profile->samples.count; i++)
      thinning->entries[i].function = 0;
    if (!choose_heirs(thinning))
      return -ENOSPC;
  }
  thinned->type_count = profile->type_count;
  if (carry_locations(thinning, thinned) < 0 || carry_samples(thinning, thinned, moved) < 0 ||
      profile_add_comment(profile, "%s", comment) < 0)
    return -ENOMEM;
  exchange_tables(profile, thinned);
  timeline_move_events(profile, moved);
  return 0;
}

int profile_thin(struct profile *profile, uint64_t seed, uint32_t *moved) {
  const size_t count = profile->samples.count;
  if (count == 0)
    return -ENOSPC;
  struct thinning *thinning = memory_alloc(sizeof *thinning + count * sizeof(struct entry) +
                                           (count + profile->locations.count) * sizeof(uint32_t));
  struct profile *thinned = profile_create();
  int result = -ENOMEM;
  if (thinning != NULL && thinned != NULL) {
    thinning->profile = profile;
    thinning->seed = seed;
    thinning->entries = (struct entry *)(thinning + 1);
    thinning->heirs = (uint32_t *)(thinning->entries + count);
    thinning->locations = thinning->heirs + count;
    result = thin_into(thinning, thinned, moved);
  }
  profile_free(thinned);
  memory_free(thinning);
  return result;
}

bool thin_is_comment(const char *comment) {
  return strcmp(comment, WITHIN_FUNCTIONS) == 0 || strcmp(comment, ACROSS_FUNCTIONS) == 0;
}
