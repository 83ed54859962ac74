#include "entry/gperftools/state.h"

#include "base/clock.h"
#include "entry/gperftools/file.h"
#include "entry/variables/cpu_file.h"
#include "signal/record.h"

#include <string.h>

/* Each update costs the collector a wake-up. */
#define LEAST_UPDATE_INTERVAL_NS (10 * NS_PER_MS)

/* Both are relaxed, as they order nothing. The program reads the count as a plain int. */
static _Atomic int live_count;
static _Atomic bool is_handed_out;

static int samples_gathered(const struct session *session) {
  const int64_t count = gperftools_file_count(session_total_ns(session), session->period_ns);
  return count < INT_MAX ? (int)count : INT_MAX;
}

void gperftools_state_update_counter(void) {
  const struct recording *recording = cpu_file_recording();
  if (recording != NULL)
    atomic_store_explicit(&live_count, samples_gathered(recording->feeds[0].session),
                          memory_order_relaxed);
}

void gperftools_state_fill(struct ProfilerState *state) {
  _Static_assert(sizeof state->profile_name == FILE_SINK_NAME_MAX, "the sink fills it");
  const struct recording *recording = cpu_file_recording();
  if (recording == NULL)
    return;
  const struct session *session = recording->feeds[0].session;
  state->enabled = 1;
  state->start_time = session->profile->time_ns / NS_PER_S;
  state->samples_gathered = samples_gathered(session);
  file_sink_get_name(recording->sinks, state->profile_name);
  gperftools_state_update_counter();
}

void gperftools_state_add_counter(struct ProfilerState *state) {
  const void *pointer = &live_count;
  const size_t at = strlen(state->profile_name) + 1;
  if (at + sizeof pointer > sizeof state->profile_name)
    return;
  memcpy(state->profile_name + at, &pointer, sizeof pointer);
  if (!atomic_exchange_explicit(&is_handed_out, true, memory_order_relaxed))
    record_wake_collector();
}

int64_t gperftools_state_pass(int64_t now_ns) {
  (void)now_ns;
  const struct recording *recording =
      atomic_load_explicit(&is_handed_out, memory_order_relaxed) ? cpu_file_recording() : NULL;
  if (recording == NULL)
    return INT64_MAX;
  gperftools_state_update_counter();
  const int64_t period_ns = recording->feeds[0].session->period_ns;
  return period_ns > LEAST_UPDATE_INTERVAL_NS ? period_ns : LEAST_UPDATE_INTERVAL_NS;
}

/* A forked child's profile starts empty. */
void gperftools_state_reset(void) { atomic_store_explicit(&live_count, 0, memory_order_relaxed); }
