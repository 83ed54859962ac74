#include "profile/recent.h"

#include "base/memory.h"
#include "profile/merge.h"
#include "profile/quality.h"
#include "profile/timeline.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* Time that no sample holds is known only for a whole slice, so it is spread evenly over that.
 * Without memory it stays without a time, and is left out. */
static void spread_untimed(struct profile *slice) {
  int64_t *untimed = timeline_untimed(slice);
  for (uint32_t i = 0; untimed != NULL && i < slice->samples.count; i++) {
    const int64_t *values = untimed + (size_t)i * slice->type_count;
    if (values[slice->default_type] > 0)
      timeline_add_event(
          slice, &(struct event){slice->time_ns + slice->duration_ns, slice->duration_ns, i, 0},
          values);
  }
  memory_free(untimed);
}

void recent_add(struct recent *recent, struct profile *slice) {
  spread_untimed(slice);
  profile_free(recent->slices[RECENT_SLICES - 1]);
  for (size_t i = RECENT_SLICES - 1; i > 0; i--)
    recent->slices[i] = recent->slices[i - 1];
  recent->slices[0] = slice;
}

/* Takes the slices into `all`, the oldest first. */
static int merge_slices(const struct recent *recent, const struct profile *newest, int64_t since_ns,
                        struct profile *all, struct error *error) {
  int result = 0;
  for (size_t i = RECENT_SLICES; recent != NULL && result == 0 && i-- > 0;) {
    const struct profile *slice = recent->slices[i];
    if (slice != NULL && slice->time_ns + slice->duration_ns > since_ns)
      result = profile_merge(all, slice, NULL, error);
  }
  return result ?: profile_merge(all, newest, NULL, error);
}

int recent_read(const struct recent *recent, int64_t length_ns, struct profile **profile,
                struct error *error) {
  const int64_t end_ns = (*profile)->time_ns + (*profile)->duration_ns;
  struct profile *all = profile_create();
  spread_untimed(*profile);
  int result = all != NULL ? merge_slices(recent, *profile, end_ns - length_ns, all, error)
                           : error_no_memory(error);
  profile_free(*profile);
  *profile = all;
  if (result != 0 || all == NULL)
    return result;
  all->duration_ns = end_ns - all->time_ns;
  timeline_drop_repeated_spans(all);
  return timeline_cut(profile, (struct time_range){end_ns - length_ns, end_ns}) == 0
             ? 0
             : error_no_memory(error);
}

void recent_free(struct recent *recent) {
  for (size_t i = 0; i < RECENT_SLICES; i++)
    profile_free(recent->slices[i]);
  *recent = (struct recent){{NULL}};
}
