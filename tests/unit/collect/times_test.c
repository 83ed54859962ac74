/* A timeline stays within its bounds with true totals, and is the same after a trip through a file.
 */
#include "base/memory.h"
#include "collect/times.h"
#include "format/journal.h"
#include "format/load.h"
#include "profile/timeline.h"
#include "support/random.h"
#include "support/unit.h"

#include <stdio.h>
#include <string.h>

enum { MOST = 6000, PERIOD = 1000000, STACKS = 40 };
#define EPOCH INT64_C(1800000000000000000)

static struct profile *make_profile(void) {
  struct profile *profile = profile_create();
  assert_non_null(profile);
  profile_add_type(profile, "samples", "count");
  profile_add_type(profile, "cpu", "nanoseconds");
  profile_set_period(profile, "cpu", "nanoseconds", PERIOD);
  return profile;
}

static void add(struct times *times, struct profile *profile, int stack,
                struct taken_sample sample) {
  char name[16];
  snprintf(name, sizeof name, "f%d", stack);
  const uint32_t location = (uint32_t)profile_add_named_location(profile, name);
  const int64_t values[] = {1, sample.spread_ns ?: PERIOD};
  const int index = profile_add_sample(profile, &location, 1, 0, values);
  times_add_event(times, profile, (uint32_t)index, &sample, values);
}

static int64_t timed_total(const struct profile *profile, int tid, int64_t until_ns) {
  int64_t sum = 0;
  for (size_t i = 0; i < profile->timeline.events.count; i++) {
    const struct event *event = &profile->timeline.events.items[i];
    if ((tid == 0 || event->tid == tid) && event->end_ns <= EPOCH + until_ns)
      sum += timeline_values(profile, i)[1];
  }
  return sum;
}

static void assert_all_timed(const struct profile *profile) {
  int64_t *untimed = timeline_untimed(profile);
  assert_non_null(untimed);
  for (size_t i = 0; i < profile->values.count; i++)
    assert_int_equal(untimed[i], 0);
  memory_free(untimed);
}

static bool says(const struct profile *profile, const char *words) {
  for (size_t i = 0; i < profile->comments.count; i++)
    if (strstr(profile_string(profile, profile->comments.items[i]), words) != NULL)
      return true;
  return false;
}

TEST(coarser_times_keep_each_stack_and_thread_exact_and_ranges_right) {
  enum { COUNT = 60000 };
  struct random random = random_seeded(1);
  struct times times = {.epoch_ns = EPOCH, .most = MOST};
  struct profile *profile = make_profile();
  for (int64_t i = 1; i <= COUNT; i++) {
    add(&times, profile, (int)random_below(&random, random_below(&random, STACKS) + 1),
        (struct taken_sample){.time_ns = i * PERIOD, .tid = 1 + (int)(i % 3)});
    assert_true(timeline_size(profile) <= MOST);
  }
  assert_all_timed(profile);
  assert_true(says(profile, "times are coarser"));
  for (int tid = 1; tid <= 3; tid++)
    assert_int_equal(timed_total(profile, tid, INT64_MAX - EPOCH), (int64_t)COUNT / 3 * PERIOD);
  for (int64_t part = COUNT / 10; part < COUNT; part += COUNT / 10)
    assert_in_range(timed_total(profile, 0, part * PERIOD) / PERIOD, part - COUNT / 100,
                    part + COUNT / 100);
  profile_free(profile);
}

TEST(a_thread_for_each_sample_stays_in_bounds_too) {
  struct times times = {.epoch_ns = EPOCH, .most = MOST};
  struct profile *profile = make_profile();
  for (int i = 1; i <= 5 * MOST; i++)
    add(&times, profile, i % STACKS,
        (struct taken_sample){.time_ns = (int64_t)i * PERIOD, .tid = i});
  assert_true(timeline_size(profile) <= MOST);
  assert_all_timed(profile);
  assert_true(says(profile, "across threads"));
  profile_free(profile);
}

TEST(the_pieces_of_long_waits_are_joined_without_loss) {
  struct times times = {.epoch_ns = EPOCH, .most = MOST};
  struct profile *profile = make_profile();
  for (int64_t i = 1; i <= MOST / 10; i++)
    for (int tid = 1; tid <= 10; tid++)
      add(&times, profile, 0,
          (struct taken_sample){.time_ns = 1 + i * PERIOD, .spread_ns = PERIOD, .tid = tid});
  assert_int_equal(profile->timeline.events.count, 10);
  assert_int_equal(profile->timeline.events.items[0].spread_ns, MOST / 10 * PERIOD);
  assert_int_equal(profile->comments.count, 0);
  assert_all_timed(profile);
  profile_free(profile);
}

TEST(merged_spans_keep_their_count_and_the_slow_ones_their_times) {
  enum { COUNT = 30000 };
  struct random random = random_seeded(2);
  struct times times = {.epoch_ns = EPOCH, .most = MOST};
  struct profile *profile = make_profile();
  int64_t sum_ns = 0, count = 0, slow_count = 0, merged_sum_ns = 0;
  for (int64_t i = 1; i <= COUNT; i++) {
    const int64_t length_ns = i % 100 == 0 ? 200 * PERIOD : (int64_t)random_below(&random, PERIOD);
    sum_ns += length_ns;
    times_add_span(
        &times, profile, 0,
        &(struct span_record){i * PERIOD, i * PERIOD + length_ns, 1, .name.text = "get"});
  }
  assert_true(timeline_size(profile) <= MOST);
  for (size_t i = 0; i < profile->timeline.spans.count; i++) {
    const struct timed_span *span = &profile->timeline.spans.items[i];
    count += span->count;
    merged_sum_ns += span->count * span_length_ns(span);
    slow_count += span_length_ns(span) > PERIOD;
  }
  assert_int_equal(count, COUNT);
  assert_int_equal(slow_count, COUNT / 100);
  assert_in_range(merged_sum_ns, sum_ns, sum_ns + sum_ns / 32);
  profile_free(profile);
}

TEST(names_of_spans_are_bounded) {
  struct times times = {.epoch_ns = EPOCH, .most = SIZE_MAX};
  struct profile *profile = make_profile();
  for (int i = 0; i < 3 * TIMES_MAX_SPAN_NAMES; i++) {
    struct span_record span = {1, 2, 1, .tid = 1};
    snprintf(span.name.text, sizeof span.name.text, "request %d", i);
    times_add_span(&times, profile, 0, &span);
  }
  assert_int_equal(profile->timeline.spans.count, 3 * TIMES_MAX_SPAN_NAMES);
  assert_true(profile->strings.count < TIMES_MAX_SPAN_NAMES + 20);
  assert_string_equal(profile_string(profile, profile->timeline.spans.items[2000].name),
                      PROFILE_FRAME_OVERFLOW);
  profile_free(profile);
}

/* The same for equal timelines in any order. */
static uint64_t digest(const struct profile *profile) {
  uint64_t sum = (uint64_t)profile_total(profile, 1);
  for (size_t i = 0; i < profile->timeline.events.count; i++) {
    const struct event *event = &profile->timeline.events.items[i];
    const struct location *leaf =
        &profile->locations.items[*profile_frames(profile, event->sample)];
    const char *name = profile_function_name(profile, profile_function(profile, leaf, 0));
    const int64_t fields[] = {event->end_ns, event->spread_ns, event->tid,
                              timeline_values(profile, i)[0], timeline_values(profile, i)[1]};
    sum += hash_bytes(fields, sizeof fields, hash_bytes(name, strlen(name), 0));
  }
  for (size_t i = 0; i < profile->timeline.spans.count; i++) {
    const struct timed_span *span = &profile->timeline.spans.items[i];
    const int64_t fields[] = {span->begin_ns, span->end_ns,  span->count,
                              span->tid,      span->is_open, *profile_string(profile, span->name)};
    sum += hash_bytes(fields, sizeof fields, 0);
  }
  return sum;
}

TEST(each_checkpoint_has_the_whole_timeline_also_after_coarsening) {
  struct random random = random_seeded(3);
  struct times times = {.epoch_ns = EPOCH, .most = MOST};
  struct profile *profile = make_profile();
  struct journal *journal = journal_create(FORMAT_PPROF_GZIP);
  for (int64_t i = 1; i <= 3 * MOST; i++) {
    const int tid = (int)random_below(&random, 3);
    add(&times, profile, (int)random_below(&random, STACKS),
        (struct taken_sample){.time_ns = i % 50 == 0 ? 0 : i * PERIOD,
                              .spread_ns = i % 7 == 0 ? (int64_t)random_below(&random, PERIOD) : 0,
                              .tid = tid});
    if (i % 20 == 0)
      times_add_span(&times, profile, 0,
                     &(struct span_record){i, i + i % 3, 1 + i % 3, tid, i % 60 == 0,
                                           .name.text = {(char)('a' + tid)}});
    if (i % 1100 != 0)
      continue;
    struct profile *loaded = NULL;
    assert_int_equal(journal_update(journal, profile, NULL, 0, NULL), 0);
    const struct buffer *bytes = journal_bytes(journal);
    assert_int_equal(load_bytes("file", bytes->data, bytes->size, &loaded, NULL), 0);
    assert_non_null(loaded);
    assert_int_equal(loaded->samples.count, profile->samples.count);
    assert_int_equal(digest(loaded), digest(profile));
    profile_free(loaded);
  }
  assert_true(profile->thinnings > 0);
  journal_free(journal);
  profile_free(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(coarser_times_keep_each_stack_and_thread_exact_and_ranges_right),
      cmocka_unit_test(a_thread_for_each_sample_stays_in_bounds_too),
      cmocka_unit_test(the_pieces_of_long_waits_are_joined_without_loss),
      cmocka_unit_test(merged_spans_keep_their_count_and_the_slow_ones_their_times),
      cmocka_unit_test(names_of_spans_are_bounded),
      cmocka_unit_test(each_checkpoint_has_the_whole_timeline_also_after_coarsening),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
