#include "sampler/session.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>

int session_check_options(const struct session_options *options, struct error *error) {
  if (options->freq >= 0 && options->freq < SESSION_REFUSED_FREQ)
    return 0;
  return error_set(
      error, EINVAL, "a frequency of %d is %s: use 1 to %d, or 0 for %d", options->freq,
      options->freq < 0 ? "negative"
                        : "over 1000000, and sub-microsecond intervals are not supported",
      SESSION_MAX_FREQ, SESSION_DEFAULT_FREQ);
}

static int64_t period_of(int freq) {
  if (freq == 0)
    return NS_PER_S / SESSION_DEFAULT_FREQ;
  return NS_PER_S / (freq < SESSION_MAX_FREQ ? freq : SESSION_MAX_FREQ);
}

static bool describe(struct session *session) {
  struct profile *profile = session->profile;
  profile->time_ns = clock_read_ns(CLOCK_REALTIME);
  return profile_add_type(profile, "samples", "count") >= 0 &&
         profile_add_type(profile, "cpu", "nanoseconds") >= 0 &&
         profile_set_period(profile, "cpu", "nanoseconds", session->period_ns) >= 0 &&
         (session->options.freq <= SESSION_MAX_FREQ ||
          profile_add_comment(profile, "the rate of %d Hz was capped at %d Hz",
                              session->options.freq, SESSION_MAX_FREQ) >= 0);
}

struct session *session_create(const struct session_options *options) {
  struct session *session = memory_alloc(sizeof *session);
  if (session == NULL)
    return NULL;
  session->options = *options;
  session->period_ns = period_of(options->freq);
  session->started_ns = clock_read_ns(CLOCK_MONOTONIC);
  session->random = hash_word((uint64_t)session->started_ns);
  session->due_ns = (int64_t)(session->random % (uint64_t)session->period_ns);
  session->stacks.profile = session->profile = profile_create();
  if (session->profile == NULL || !describe(session) || stack_table_begin(&session->stacks) < 0) {
    session_free(session);
    return NULL;
  }
  return session;
}

void session_free(struct session *session) {
  if (session == NULL)
    return;
  stack_table_free(&session->stacks);
  profile_free(session->profile);
  memory_free(session);
}

/* Keeps about one sample a period, with the weight of those passed over. The intervals are random,
 * because fixed ones would fall in step with threads that take turns. */
static int64_t thin(struct session *session, int64_t weight_ns) {
  int64_t kept_ns = 0;
  for (session->credit_ns += weight_ns; session->credit_ns > session->due_ns;) {
    kept_ns += session->period_ns;
    session->credit_ns -= session->period_ns;
    session->due_ns = (int64_t)(hash_word(++session->random) % (uint64_t)session->period_ns);
  }
  return kept_ns;
}

static int label_set_of(struct session *session, const struct taken_sample *sample) {
  struct profile *profile = session->profile;
  if (session->options.merge_threads)
    return 0;
  const int key = profile_add_string(profile, PROFILE_LABEL_THREAD);
  const int name = profile_add_string(profile, sample->thread_name);
  if (key < 0 || name < 0)
    return -ENOMEM;
  return profile_add_label_set(profile,
                               &(struct label){.key = (string_id)key, .text = (string_id)name}, 1);
}

/* Names can be as many as samples, so their sets are bounded too. */
static bool has_room_for_labels(const struct session *session) {
  return session->profile->label_sets.count < STACK_TABLE_MAX_STACKS + STACK_TABLE_MAX_FOLDED;
}

void session_add(struct session *session, const struct taken_sample *sample,
                 int64_t engine_period_ns) {
  const int64_t weight_ns =
      session->period_ns > engine_period_ns ? thin(session, sample->weight_ns) : sample->weight_ns;
  if (weight_ns == 0)
    return;
  const int64_t values[] = {1, weight_ns};
  const int label_set = has_room_for_labels(session) ? label_set_of(session, sample) : 0;
  if (label_set < 0 ||
      stack_table_add(&session->stacks, &sample->stack, (uint32_t)label_set, values) < 0)
    session_add_lost(session, 1, weight_ns);
  else
    session->taken_count++;
}

void session_add_lost(struct session *session, int64_t count, int64_t weight_ns) {
  session->taken_count += count;
  session->lost_count += count;
  session->lost_ns += weight_ns;
}

void session_subtract(struct session *session, const int64_t *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    session->profile->values.items[i] -= values[i];
}

size_t session_gaps(struct session *session, struct session_gap gaps[SESSION_MAX_GAPS]) {
  size_t count = 0;
  session->profile->duration_ns = clock_read_ns(CLOCK_MONOTONIC) - session->started_ns;
  if (session->lost_ns > 0)
    gaps[count++] =
        (struct session_gap){PROFILE_FRAME_LOST, {session->lost_count, session->lost_ns}};
  return count;
}

int session_complete(struct session *session, struct profile *profile) {
  struct session_gap gaps[SESSION_MAX_GAPS];
  const size_t count = session_gaps(session, gaps);
  profile->duration_ns = session->profile->duration_ns;
  for (size_t i = 0; i < count; i++) {
    const int location = profile_add_named_location(profile, gaps[i].frame);
    if (location < 0 ||
        profile_add_sample(profile, &(uint32_t){(uint32_t)location}, 1, 0, gaps[i].values) < 0)
      return -ENOMEM;
  }
  return 0;
}
