#include "collect/session.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/jit.h"
#include "process/settings.h"
#include "profile/quality.h"
#include "profile/recent.h"
#include "profile/timeline.h"
#include "signal/stamp.h"
#include "signal/walk.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

_Static_assert(CPUPROF_MAX_DEPTH == WALK_MAX_DEPTH, "the header states the walker's limit");

int session_check_options(const struct session_options *options, struct error *error) {
  if ((unsigned)options->clock > CPUPROF_CLOCK_WALL)
    return error_set(error, EINVAL, "there is no clock %d: use one of enum cpuprof_clock",
                     (int)options->clock);
  if (options->last_ns > SETTINGS_MAX_LENGTH_NS || options->slower_than_ns > SETTINGS_MAX_LENGTH_NS)
    return error_set(error, EINVAL, "`last_ms` and `slower_than_ms` can be a day at most");
  if (options->freq >= 0 && options->freq <= SETTINGS_MAX_FREQ)
    return 0;
  return error_set(
      error, EINVAL, "a frequency of %d is %s: use 1 to %d, or 0 for %d", options->freq,
      options->freq < 0 ? "negative"
                        : "over 1000000, and sub-microsecond intervals are not supported",
      CPUPROF_MAX_FREQ, CPUPROF_DEFAULT_FREQ);
}

int64_t session_period_ns(int freq) {
  if (freq == 0)
    return NS_PER_S / CPUPROF_DEFAULT_FREQ;
  return NS_PER_S / (freq < CPUPROF_MAX_FREQ ? freq : CPUPROF_MAX_FREQ);
}

static bool describe(struct session *session, const char *title) {
  struct profile *profile = session->profile;
  const char *type = session_is_wall(session) ? "wall" : "cpu";
  profile->time_ns = session->options.keeps_time ? stamp_now_ns() + session->times.epoch_ns
                                                 : clock_read_ns(CLOCK_REALTIME);
  return profile_add_type(profile, "samples", "count") >= 0 &&
         profile_add_type(profile, type, "nanoseconds") >= 0 &&
         profile_set_period(profile, type, "nanoseconds", session->period_ns) >= 0 &&
         (title == NULL || title[0] == '\0' || quality_write_title(profile, title) == 0) &&
         (!session->options.keeps_time || timeline_begin(profile) == 0) &&
         (session->options.slower_than_ns == 0 ||
          profile_add_comment(profile, QUALITY_ONLY_SLOW "%" PRId64 " ms or more",
                              session->options.slower_than_ns / NS_PER_MS) >= 0) &&
         (session->options.freq <= CPUPROF_MAX_FREQ ||
          profile_add_comment(profile, "the rate of %d Hz was capped at %d Hz",
                              session->options.freq, CPUPROF_MAX_FREQ) >= 0);
}

struct session *session_create(const struct session_options *options,
                               struct module_finder modules) {
  struct session *session = memory_alloc(sizeof *session);
  if (session == NULL)
    return NULL;
  session->options = *options;
  session->options.title = NULL;
  session->period_ns = session_period_ns(options->freq);
  session->started_ns = clock_read_ns(CLOCK_MONOTONIC);
  session->random = hash_word((uint64_t)session->started_ns);
  session->due_ns = (int64_t)(session->random % (uint64_t)session->period_ns);
  session->slow.least_ns = options->slower_than_ns;
  if (options->keeps_time)
    session->times =
        (struct times){.epoch_ns = times_epoch_ns(),
                       .most = options->last_ns != 0 ? TIMELINE_HOST_EVENTS / RECENT_SLICES
                                                     : TIMELINE_HOST_EVENTS};
  session->stacks.shares_callers = true;
  session->stacks.profile = session->profile = profile_create();
  if (session->profile == NULL || !describe(session, options->title) ||
      stack_table_begin(&session->stacks, modules) < 0) {
    session_free(session);
    return NULL;
  }

  return session;
}

void session_free(struct session *session) {
  if (session == NULL)
    return;
  stack_table_free(&session->stacks);
  label_table_free(&session->labels);
  slow_filter_free(&session->slow);
  profile_free(session->profile);
  memory_free(session->saved_values.items);
  memory_free(session);
}

bool session_is_crowded(const struct session *session) {
  return session->profile != NULL && session->taken_count >= session->no_room_until &&
         stack_table_is_crowded(&session->stacks);
}

/* What has been saved of a sample goes where its values go. */
static void move_saved(struct session *session, const uint32_t *moved, int64_t *saved) {
  const size_t types = session->profile->type_count;
  for (size_t i = 0; i < session->saved_values.count; i++)
    saved[moved[i / types] * types + i % types] += session->saved_values.items[i];
  memory_free(session->saved_values.items);
  session->saved_values.items = saved;
  session->saved_values.count = session->saved_values.capacity = session->profile->values.count;
}

void session_make_room(struct session *session) {
  const struct profile *profile = session->profile;
  const bool is_named = session->named_locations == profile->locations.count;
  uint32_t *moved = memory_alloc(profile->samples.count * sizeof *moved);
  int64_t *saved = memory_alloc(profile->values.count * sizeof *saved);
  if (moved != NULL && saved != NULL &&
      stack_table_thin(&session->stacks, hash_word(++session->random), moved) == 0) {
    move_saved(session, moved, saved);
    session->named_locations = is_named ? profile->locations.count : 0;
  } else {
    memory_free(saved);
    session->no_room_until = session->taken_count + session->taken_count / 4 + 1;
  }
  memory_free(moved);
}

/* Keeps about one sample a period, with the weight of those passed over. The intervals are random,
 * because fixed ones would fall in step with threads that take turns. */
static int64_t slow_down(struct session *session, int64_t weight_ns) {
  int64_t kept_ns = 0;
  for (session->credit_ns += weight_ns; session->credit_ns > session->due_ns;) {
    kept_ns += session->period_ns;
    session->credit_ns -= session->period_ns;
    session->due_ns = (int64_t)(hash_word(++session->random) % (uint64_t)session->period_ns);
  }
  return kept_ns;
}

static void store(const struct taken_sample *sample, void *context) {
  struct session *session = context;
  const int64_t values[] = {sample->count, sample->weight_ns};
  if (stack_table_is_full(&session->stacks) && session_is_crowded(session))
    session_make_room(session);
  struct sample_labels labels = sample->labels;
  if (session->options.merge_threads)
    labels.thread_name = NULL;
  const int label_set = label_table_add(&session->labels, session->profile, &labels);
  const struct walked_stack stack = jit_mark_frames(&session->stacks.modules, &sample->stack);
  const int index = label_set < 0
                        ? label_set
                        : stack_table_add(&session->stacks, &stack, (uint32_t)label_set, values);
  if (index < 0) {
    session_add_lost(session, values[0], values[1]);
    return;
  }
  if (session->options.keeps_time)
    times_add_event(&session->times, session->profile, (uint32_t)index, sample, values);
  session->taken_count += values[0];
  session->truncated_count += sample->stack.is_truncated ? values[0] : 0;
  session->covered_ns += values[1];
}

void session_add(struct session *session, const struct taken_sample *sample,
                 int64_t clock_period_ns) {
  if (session->options.filter != NULL && !sample->has_passed_filter)
    return;
  if (sample->is_own) {
    session->own_ns += sample->weight_ns;
    return;
  }
  struct taken_sample kept = *sample;
  if (session->period_ns > clock_period_ns) {
    kept.weight_ns = slow_down(session, sample->weight_ns);
    kept.count = MIN(kept.count, kept.weight_ns / session->period_ns);
  }
  if (kept.weight_ns == 0)
    return;
  if (session->slow.least_ns == 0)
    store(&kept, session);
  else if (!slow_filter_hold(&session->slow, &kept))
    session_add_lost(session, kept.count, kept.weight_ns);
}

void session_judge(struct session *session, int64_t noted_ns) {
  slow_filter_judge(&session->slow, noted_ns, store, session);
}

static struct sample_labels labels_of_span(const struct session *session,
                                           const struct span_record *span) {
  return (struct sample_labels){.thread_name =
                                    session->options.merge_threads ? NULL : span->thread_name};
}

void session_add_span(struct session *session, const struct span_record *span) {
  if (!session->options.keeps_time)
    return;
  const struct sample_labels labels = labels_of_span(session, span);
  times_add_span(&session->times, session->profile,
                 label_table_add(&session->labels, session->profile, &labels), span);
  if (session->slow.least_ns != 0)
    slow_filter_note(&session->slow, span, true);
}

void session_show_span(const struct session *session, struct profile *profile,
                       const struct span_record *span) {
  const struct sample_labels labels = labels_of_span(session, span);
  struct label_table table = {0};
  times_add_span(&(struct times){.epoch_ns = session->times.epoch_ns, .most = SIZE_MAX}, profile,
                 label_table_add(&table, profile, &labels), span);
  label_table_free(&table);
}

void session_add_lost(struct session *session, int64_t count, int64_t weight_ns) {
  session->taken_count += count;
  session->lost_count += count;
  session->lost_ns += weight_ns;
}

void session_hand_over(struct session *session, struct session *next, int64_t pending_ns) {
  const int64_t uncovered_ns = next->counted_from_ns - session->counted_from_ns -
                               session->covered_ns - session->lost_ns - session->own_ns;
  next->counted_from_ns -= uncovered_ns < pending_ns ? uncovered_ns : pending_ns;
  next->credit_ns = session->credit_ns;
  next->due_ns = session->due_ns;
  next->slow = session->slow;
  session->slow = (struct slow_filter){.least_ns = next->slow.least_ns};
  next->has_used_perf = session->has_used_perf;
  session->counted_to_ns = next->counted_from_ns;
  session->profiler_to_ns = next->profiler_from_ns;
  session->ended_ns = next->started_ns;
}

void session_note_saved(struct session *session) {
  const size_t count = session->profile->values.count;
  session->saved_count = session->taken_count;
  if (count > 0 && ARRAY_RESERVE(&session->saved_values, count - session->saved_values.count)) {
    memcpy(session->saved_values.items, session->profile->values.items, count * sizeof(int64_t));
    session->saved_values.count = count;
  }
}

void session_drop_saved(struct session *session) {
  for (size_t i = 0; i < session->saved_values.count; i++)
    session->profile->values.items[i] -= session->saved_values.items[i];
  session->saved_values.count = 0;
  timeline_drop(session->profile);
}

/* With a filter nothing counts as unsampled, because the filter leaves time out on purpose. */
static int64_t unsampled_ns(const struct session *session) {
  return session->options.filter != NULL || session->slow.least_ns != 0
             ? 0
             : session->counted_to_ns - session->counted_from_ns - session->covered_ns -
                   session->lost_ns - session->own_ns;
}

int64_t session_total_ns(const struct session *session) {
  const int64_t lacking_ns = unsampled_ns(session);
  return session->covered_ns + session->lost_ns + (lacking_ns > 0 ? lacking_ns : 0);
}

bool session_is_much(int64_t lacking_ns, int64_t counted_ns, int64_t period_ns) {
  enum { LEAST_PERIODS = 4, LEAST_MS = 30, COUNTED_PER_UNSAMPLED = 20 };
  return lacking_ns > LEAST_PERIODS * period_ns && lacking_ns > LEAST_MS * NS_PER_MS &&
         lacking_ns > counted_ns / COUNTED_PER_UNSAMPLED;
}

bool session_lacks_much(const struct session *session) {
  return session_is_much(unsampled_ns(session), session->counted_to_ns - session->counted_from_ns,
                         session->period_ns);
}

struct quality session_quality(const struct session *session) {
  struct quality quality = {
      .asked_hz = session->options.freq != 0 ? session->options.freq : CPUPROF_DEFAULT_FREQ,
      .samples = session->taken_count,
      .lost = session->lost_count,
      .truncated = session->truncated_count,
      .covered_ns = session->covered_ns,
      .counted_ns = session->counted_to_ns - session->counted_from_ns - session->own_ns,
      .profiler_ns = session->profiler_to_ns - session->profiler_from_ns + session->own_ns};
  const char *cpu_clock = session->has_used_perf ? "perf" : "timer";
  memccpy(quality.clock, session_is_wall(session) ? "wall" : cpu_clock, '\0', sizeof quality.clock);
  quality.counted_ns = quality.counted_ns > 0 ? quality.counted_ns : 0;
  quality.profiler_ns = quality.profiler_ns > 0 ? quality.profiler_ns : 0;
  if (quality.counted_ns > 0)
    quality.achieved_hz =
        (int64_t)((double)quality.samples * 1e9 / (double)quality.counted_ns + 0.5);
  return quality;
}

size_t session_gaps(struct session *session, struct session_gap gaps[SESSION_MAX_GAPS]) {
  size_t count = 0;
  session->profile->duration_ns =
      (session->ended_ns ?: clock_read_ns(CLOCK_MONOTONIC)) - session->started_ns;
  if (session->lost_ns > 0)
    gaps[count++] =
        (struct session_gap){PROFILE_FRAME_LOST, {session->lost_count, session->lost_ns}};
  if (unsampled_ns(session) > 0)
    gaps[count++] = (struct session_gap){PROFILE_FRAME_UNSAMPLED, {0, unsampled_ns(session)}};
  return count;
}

int session_complete(struct session *session, struct profile *profile) {
  const struct quality quality = session_quality(session);
  struct session_gap gaps[SESSION_MAX_GAPS];
  const size_t count = session_gaps(session, gaps);
  profile->duration_ns = session->profile->duration_ns;
  for (size_t i = 0; i < count; i++) {
    const int location = profile_add_named_location(profile, gaps[i].frame);
    if (location < 0 ||
        profile_add_sample(profile, &(uint32_t){(uint32_t)location}, 1, 0, gaps[i].values) < 0)
      return -ENOMEM;
  }
  return quality_write(profile, &quality);
}
