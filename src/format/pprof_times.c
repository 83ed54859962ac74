#include "format/pprof_times.h"

#include <string.h>

bool pprof_times_find_keys(const struct profile *profile, string_id keys[TIMELINE_KEYS]) {
  bool has_all = true;
  for (size_t i = 0; i < TIMELINE_KEYS; i++) {
    const int found = profile_find_string(profile, timeline_keys[i]);
    keys[i] = found > 0 ? (string_id)found : 0;
    has_all &= found > 0;
  }
  return has_all;
}

struct label_list {
  struct label *items;
  size_t count;
};

/* Takes the text of a label, or for a `most` above 0 its number, if that is from 1 to `most`. */
static int64_t take(struct label_list *labels, string_id key, int64_t most) {
  for (size_t i = labels->count; key != 0 && i-- > 0;) {
    const struct label label = labels->items[i];
    if (label.key == key &&
        (most > 0 ? label.number > 0 && label.number <= most : label.text != 0)) {
      labels->items[i] = labels->items[--labels->count];
      return most > 0 ? label.number : label.text;
    }
  }
  return 0;
}

struct pprof_times pprof_times_take(const string_id keys[TIMELINE_KEYS], bool may_be_span,
                                    struct label *labels, size_t *count) {
  struct label_list list = {labels, *count};
  struct pprof_times times = {.event.end_ns = take(&list, keys[TIMELINE_END], INT64_MAX)};
  const int64_t end_ns = times.event.end_ns;
  if (end_ns == 0)
    return times;
  times.event.tid = (int32_t)take(&list, keys[TIMELINE_TID], INT32_MAX);
  times.event.spread_ns = take(&list, keys[TIMELINE_SPREAD], end_ns);
  times.span.name = may_be_span ? (string_id)take(&list, keys[TIMELINE_SPAN], 0) : 0;
  if (times.span.name != 0) {
    times.span.begin_ns = end_ns - take(&list, keys[TIMELINE_SPAN_LENGTH], end_ns);
    times.span.end_ns = end_ns;
    times.span.count = take(&list, keys[TIMELINE_SPAN_COUNT], INT64_MAX) ?: 1;
    times.span.tid = times.event.tid;
    times.span.is_open = take(&list, keys[TIMELINE_SPAN_OPEN], 1) != 0;
  }
  *count = list.count;
  return times;
}
