#include "source/threads/threadcreate.h"

#include "process/next.h"
#include "source/source.h"

#include <errno.h>

static struct sites sites;
static _Atomic bool is_on; /* relaxed */

void threadcreate_note(const void *caller) {
  struct site_visit visit;
  if (!atomic_load_explicit(&is_on, memory_order_relaxed) ||
      !sites_enter(&sites, caller, 0, &visit))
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

static int set_rate(uint64_t rate) {
  atomic_store_explicit(&is_on, rate != 0, memory_order_relaxed);
  return 0;
}

static int snapshot(unsigned flags, struct profile **out, struct error *error) {
  (void)flags;
  static const char *const names[] = {"threadcreate", "count", "threadcreate", "count", NULL};
  struct profile *profile = sites_begin_profile(names, 1);
  if (profile == NULL || sites_export(&sites, profile, NULL, -1) < 0) {
    profile_free(profile);
    return error_no_memory(error);
  }
  *out = profile;
  return 0;
}

static void after_fork(bool in_child) {
  if (in_child)
    sites_reset(&sites, 1);
}

const struct probe threadcreate_probe = {.default_rate = 1,
                                         .attach = attach,
                                         .set_rate = set_rate,
                                         .snapshot = snapshot,
                                         .sites = &sites,
                                         .after_fork = after_fork};
