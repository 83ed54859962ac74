/* jemalloc's own heap profile, as a source. */
#include "base/clock.h"
#include "base/memory.h"
#include "collect/names.h"
#include "format/load.h"
#include "source/jemalloc/jemalloc.h"
#include "source/jemalloc/jemalloc_frames.h"
#include "source/source.h"

static int set_rate(uint64_t rate, struct error *error) {
  struct jemalloc jemalloc;
  int result = jemalloc_find_profiler(&jemalloc, error);
  if (result == 0 && rate != 0)
    result = jemalloc_set_interval(&jemalloc, rate, error);
  return result < 0 ? result : jemalloc_activate(&jemalloc, rate != 0, error);
}

static int gather(struct feed *feed, struct error *error) {
  feed->gathered = memory_alloc(sizeof(struct buffer));
  return feed->gathered != NULL ? jemalloc_dump(feed->gathered, error) : error_no_memory(error);
}

static int read_feed(struct feed *feed, enum reading reading, struct profile **out,
                     struct error *error) {
  (void)reading;
  const struct buffer *text = feed->gathered;
  struct profile *dump = NULL;
  size_t named = 0;
  int result = load_bytes("jemalloc's dump", text->data, text->size, &dump, error);
  if (result == 0)
    result = jemalloc_frames_identify(dump, error);
  if (result == 0)
    result = names_give(dump, &named, error);
  if (result == 0)
    result = jemalloc_frames_trim(dump, (feed->flags & CPUPROF_ONLY_IN_USE) != 0, out, error);
  if (result == 0)
    (*out)->time_ns = clock_read_ns(CLOCK_REALTIME);
  profile_free(dump);
  return result;
}

static void close_feed(struct feed *feed) {
  if (feed->gathered != NULL)
    buffer_free(feed->gathered);
  memory_free(feed->gathered);
}

const struct source jemalloc_source = {
    .set_rate = set_rate, .gather = gather, .read = read_feed, .close = close_feed};
