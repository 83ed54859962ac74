#include "source/threads/threadcreate.h"

#include "process/next.h"
#include "source/sites.h"
#include "source/source.h"

#include <errno.h>

static struct sites sites = {.kind = KIND_THREADCREATE};

void threadcreate_note(const void *caller) {
  struct site_visit visit;
  if (source_rate(KIND_THREADCREATE) == 0 || !sites_enter(&sites, caller, 0, &visit))
    return;
  if (visit.site != NULL)
    visit.site->values[0]++;
  sites_leave(&visit);
}

static int attach(struct error *error) {
  if (!next_is_hidden_by_us(NEXT_pthread_create))
    return error_set(error, ENOTSUP,
                     "thread creation cannot be seen from dlopen: link or preload libcpuprof.so");
  return 0;
}

static int set_rate(uint64_t rate, struct error *error) {
  (void)rate, (void)error; /* source_rate has it */
  return 0;
}

static int read_feed(struct feed *feed, enum reading reading, struct profile **out,
                     struct error *error) {
  (void)reading;
  (void)feed;
  struct profile *profile = counted_begin(KIND_THREADCREATE, 1);
  if (profile == NULL || sites_export(&sites, profile, COUNTED_TAGS, -1) < 0) {
    profile_free(profile);
    return error_no_memory(error);
  }
  *out = profile;
  return 0;
}

static void reset(void) { sites_reset(&sites, 1); }

const struct source threadcreate_source = {.default_rate = 1,
                                           .attach = attach,
                                           .set_rate = set_rate,
                                           .read = read_feed,
                                           .sites = &sites,
                                           .reset = reset};
