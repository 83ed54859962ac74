#include "collect/session.h"

#include "base/clock.h"
#include "base/memory.h"
#include "process/own_thread.h"
#include "profile/quality.h"
#include "source/wall/wall.h"

#include <errno.h>
#include <string.h>

static enum session_clock default_clock = CLOCK_AUTO;

void session_set_default_clock(enum session_clock clock) { default_clock = clock; }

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

/* The system's count of the time that the session is to cover, up to now. */
static int64_t counted_ns(const struct session *session) {
  if (session_is_wall(session))
    return wall_counted_ns();
  /* Reading a running thread's own clock brings the process's up to date with it. */
  const int64_t own_ns = own_threads_cpu_ns();
  return clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
}

void session_take_stock(struct session *session) { session->counted_to_ns = counted_ns(session); }

static bool describe(struct session *session, const char *title) {
  struct profile *profile = session->profile;
  const char *type = session_is_wall(session) ? "wall" : "cpu";
  profile->time_ns = clock_read_ns(CLOCK_REALTIME);
  return profile_add_type(profile, "samples", "count") >= 0 &&
         profile_add_type(profile, type, "nanoseconds") >= 0 &&
         profile_set_period(profile, type, "nanoseconds", session->period_ns) >= 0 &&
         (title == NULL || title[0] == '\0' || quality_write_title(profile, title) == 0) &&
         (session->options.freq <= SESSION_MAX_FREQ ||
          profile_add_comment(profile, "the rate of %d Hz was capped at %d Hz",
                              session->options.freq, SESSION_MAX_FREQ) >= 0);
}

struct session *session_create(const struct session_options *options) {
  struct session *session = memory_alloc(sizeof *session);
  if (session == NULL)
    return NULL;
  session->options = *options;
  session->options.title = NULL;
  if (options->clock == CLOCK_OF_ENVIRONMENT)
    session->options.clock = default_clock;
  session->period_ns = period_of(options->freq);
  session->started_ns = clock_read_ns(CLOCK_MONOTONIC);
  session->random = hash_word((uint64_t)session->started_ns);
  session->due_ns = (int64_t)(session->random % (uint64_t)session->period_ns);
  session->stacks.profile = session->profile = profile_create();
  if (session->profile == NULL || !describe(session, options->title) ||
      stack_table_begin(&session->stacks) < 0) {
    session_free(session);
    return NULL;
  }
  session->counted_from_ns = session->counted_to_ns = counted_ns(session);
  session->profiler_from_ns = own_threads_cpu_ns();
  return session;
}

void session_free(struct session *session) {
  if (session == NULL)
    return;
  stack_table_free(&session->stacks);
  label_table_free(&session->labels);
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

void session_add(struct session *session, const struct taken_sample *sample,
                 int64_t engine_period_ns) {
  if (session->options.is_filtered && !sample->has_passed_filter)
    return;
  int64_t values[] = {sample->count, sample->weight_ns};
  if (session->period_ns > engine_period_ns) {
    values[1] = thin(session, sample->weight_ns);
    if (values[1] / session->period_ns < values[0])
      values[0] = values[1] / session->period_ns;
  }
  if (values[1] == 0)
    return;
  struct sample_labels labels = sample->labels;
  if (session->options.merge_threads)
    labels.thread_name = NULL;
  const int label_set = label_table_add(&session->labels, session->profile, &labels);
  if (label_set < 0 ||
      stack_table_add(&session->stacks, &sample->stack, (uint32_t)label_set, values) < 0) {
    session_add_lost(session, values[0], values[1]);
    return;
  }
  session->taken_count += values[0];
  session->truncated_count += sample->stack.is_truncated ? values[0] : 0;
  session->covered_ns += values[1];
}

void session_add_lost(struct session *session, int64_t count, int64_t weight_ns) {
  session->taken_count += count;
  session->lost_count += count;
  session->lost_ns += weight_ns;
}

void session_end(struct session *session) {
  session_take_stock(session);
  session->ended_ns = clock_read_ns(CLOCK_MONOTONIC);
}

void session_hand_over(struct session *session, struct session *next, int64_t pending_ns) {
  const int64_t uncovered_ns =
      next->counted_from_ns - session->counted_from_ns - session->covered_ns - session->lost_ns;
  next->counted_from_ns -= uncovered_ns < pending_ns ? uncovered_ns : pending_ns;
  next->credit_ns = session->credit_ns;
  next->due_ns = session->due_ns;
  next->has_used_perf = session->has_used_perf;
  session->counted_to_ns = next->counted_from_ns;
  session->ended_ns = next->started_ns;
}

void session_subtract(struct session *session, const int64_t *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    session->profile->values.items[i] -= values[i];
}

static struct quality quality_of(const struct session *session) {
  struct quality quality = {.asked_hz = session->options.freq != 0 ? session->options.freq
                                                                   : SESSION_DEFAULT_FREQ,
                            .samples = session->taken_count,
                            .lost = session->lost_count,
                            .truncated = session->truncated_count,
                            .covered_ns = session->covered_ns,
                            .counted_ns = session->counted_to_ns - session->counted_from_ns,
                            .profiler_ns = own_threads_cpu_ns() - session->profiler_from_ns};
  const char *cpu_clock = session->has_used_perf ? "perf" : "timer";
  memccpy(quality.clock, session_is_wall(session) ? "wall" : cpu_clock, '\0', sizeof quality.clock);
  quality.counted_ns = quality.counted_ns > 0 ? quality.counted_ns : 0;
  quality.profiler_ns = quality.profiler_ns > 0 ? quality.profiler_ns : 0;
  if (quality.counted_ns > 0)
    quality.achieved_hz =
        (int64_t)((double)quality.samples * 1e9 / (double)quality.counted_ns + 0.5);
  return quality;
}

static size_t list_gaps(struct session *session, const struct quality *quality,
                        struct session_gap gaps[SESSION_MAX_GAPS]) {
  const int64_t unsampled_ns = quality->counted_ns - session->covered_ns - session->lost_ns;
  size_t count = 0;
  session->profile->duration_ns =
      (session->ended_ns ?: clock_read_ns(CLOCK_MONOTONIC)) - session->started_ns;
  if (session->lost_ns > 0)
    gaps[count++] =
        (struct session_gap){PROFILE_FRAME_LOST, {session->lost_count, session->lost_ns}};
  if (unsampled_ns > 0 && !session->options.is_filtered) /* else it was left out on purpose */
    gaps[count++] = (struct session_gap){PROFILE_FRAME_UNSAMPLED, {0, unsampled_ns}};
  return count;
}

size_t session_gaps(struct session *session, struct session_gap gaps[SESSION_MAX_GAPS]) {
  const struct quality quality = quality_of(session);
  return list_gaps(session, &quality, gaps);
}

int session_complete(struct session *session, struct profile *profile) {
  const struct quality quality = quality_of(session);
  struct session_gap gaps[SESSION_MAX_GAPS];
  const size_t count = list_gaps(session, &quality, gaps);
  profile->duration_ns = session->profile->duration_ns;
  for (size_t i = 0; i < count; i++) {
    const int location = profile_add_named_location(profile, gaps[i].frame);
    if (location < 0 ||
        profile_add_sample(profile, &(uint32_t){(uint32_t)location}, 1, 0, gaps[i].values) < 0)
      return -ENOMEM;
  }
  return quality_write(profile, &quality);
}
