#include "profile/increase.h"

#include "profile/merge.h"

int increase_since(const struct profile *before, const struct profile *now, struct profile **out,
                   struct error *error) {
  struct profile *difference = profile_copy(now);
  int result = difference != NULL ? 0 : error_no_memory(error);
  if (difference != NULL && before != NULL)
    result = profile_merge(difference, before, &(struct merge_options){.subtract = true}, error);
  struct profile *increase =
      difference != NULL && result == 0 ? profile_without_empty_samples(difference) : NULL;
  profile_free(difference);
  if (increase == NULL)
    return result ?: error_no_memory(error);
  *out = increase;
  return 0;
}
