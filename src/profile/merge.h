/* Adds one profile to another. */
#ifndef CPUPROF_PROFILE_MERGE_H
#define CPUPROF_PROFILE_MERGE_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* A label to add. */
struct merge_label {
  const char *key, *text;
};

/* Edits a sample's locations, leaf first, in a copy that has room for one more. Returns the new
 * depth. */
typedef size_t merge_restacker(const struct profile *from, size_t sample, uint32_t *frames,
                               size_t depth, void *context);

struct merge_options {
  const struct merge_label
      *labels; /* for each sample merged in; they replace those of their keys */
  size_t label_count;
  bool subtract;      /* scale by -1, for a delta. Durations and comments are then left alone */
  const bool *wanted; /* by sample of `from`: whether to take it. NULL takes all */
  bool drops_times;   /* leave the timeline of `from` behind, as `subtract` does too */
  merge_restacker *restack; /* or NULL */
  void *context;
};

/* An `into` fresh from profile_create takes the types of `from`. Any other keeps only the types
 * that both have, by name and unit; with none it is left unchanged, and the result is -EINVAL.
 * A module with the same build id, path and extent is one mapping, wherever it was loaded, and the
 * addresses move with it. The start is the earlier one, and durations add up. `options` may be
 * NULL. After -ENOMEM or -E2BIG, `into` holds a part of `from`. */
int profile_merge(struct profile *into, const struct profile *from,
                  const struct merge_options *options, struct error *error);

/* Replaces *profile by one with edited stacks. Returns 0, or a negative errno value with *profile
 * as it was. */
int profile_restack(struct profile **profile, merge_restacker *restack, void *context);

/* The same as a copy. NULL when memory runs out. */
struct profile *profile_restacked(const struct profile *profile, merge_restacker *restack,
                                  void *context);

/* A copy without the samples whose values are all 0. Its strings keep their ids. NULL when memory
 * runs out. */
struct profile *profile_without_empty_samples(const struct profile *profile);

/* Appends "samples/count, cpu/nanoseconds" or the like, and returns as buffer_terminate. */
const char *profile_list_types(const struct profile *profile, struct buffer *out);

#endif
