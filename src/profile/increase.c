#include "profile/increase.h"

#include "base/memory.h"
#include "profile/merge.h"

int increase_since(const struct profile *before, const struct profile *now, struct profile **out,
                   struct error *error) {
  struct profile *difference = profile_copy(now);
  struct profile *increase = profile_create();
  bool *wanted = NULL;
  int result = 0;
  if (difference == NULL || increase == NULL) {
    result = error_no_memory(error);
    goto cleanup;
  }
  if (before != NULL) {
    result = profile_merge(difference, before, &(struct merge_options){.subtract = true}, error);
    if (result < 0)
      goto cleanup;
  }
  wanted = memory_alloc(difference->samples.count * sizeof *wanted);
  if (wanted == NULL) {
    result = error_no_memory(error);
    goto cleanup;
  }
  for (size_t i = 0; i < difference->samples.count; i++)
    wanted[i] = profile_has_value(difference, i);
  result = profile_merge(increase, difference, &(struct merge_options){.wanted = wanted}, error);
  if (result == 0) {
    *out = increase;
    increase = NULL;
  }
cleanup:
  memory_free(wanted);
  profile_free(increase);
  profile_free(difference);
  return result;
}
