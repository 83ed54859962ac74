/* A session that meets far more stacks than its table holds, against the sums of what it was given.
 */
#include "collect/session.h"
#include "format/format.h"
#include "format/journal.h"
#include "format/load.h"
#include "profile/merge.h"
#include "profile/quality.h"
#include "support/unit.h"
#include "unwind/modules.h"

#include <stdio.h>
#include <stdlib.h>

/* A stack is ROOT, one of PHASES, random callers, and an address in a function. */
enum { ROOT = 0x1000, PHASE = 0x2000, CALLER = 0x3000, LEAF = 0x100000, FUNCTION_BYTES = 64 };
enum { PHASES = 4, FUNCTIONS = 200, THREADS = 2, MAX_DEPTH = 200, WEIGHT_NS = 1000000 };

static const char *const thread_names[THREADS] = {"a", "b"};

struct sums {
  int64_t total, by_phase[PHASES], by_function[THREADS][FUNCTIONS];
};

static void add_to_sums(struct sums *sums, uint64_t phase, uint64_t leaf, size_t thread,
                        int64_t value) {
  sums->total += value;
  sums->by_phase[phase - PHASE] += value;
  sums->by_function[thread][(leaf - LEAF) / FUNCTION_BYTES % FUNCTIONS] += value;
}

static struct sums sums_of(const struct profile *profile) {
  struct sums sums = {0};
  for (size_t i = 0; i < profile->samples.count; i++) {
    const struct sample *sample = &profile->samples.items[i];
    const uint32_t *frames = profile_frames(profile, i);
    const struct location *locations = profile->locations.items;
    const char *thread = profile_label_text(profile, sample->label_set, PROFILE_LABEL_THREAD);
    assert_int_equal(locations[frames[sample->depth - 1]].address, ROOT);
    add_to_sums(&sums, locations[frames[sample->depth - 2]].address, locations[frames[0]].address,
                thread[0] == 'b', profile_values(profile, i)[1]);
  }
  return sums;
}

static void name_locations(struct session *session) {
  struct profile *profile = session->profile;
  for (size_t *i = &session->named_locations; *i < profile->locations.count; ++*i) {
    char name[32];
    snprintf(name, sizeof name, "f%lu",
             (unsigned long)(profile->locations.items[*i].address / FUNCTION_BYTES));
    const struct function function = {.name = (string_id)profile_add_string(profile, name)};
    const struct line line = {.function = (uint32_t)profile_add_function(profile, &function)};
    assert_int_equal(profile_set_lines(profile, (uint32_t)*i, &line, 1), 0);
  }
}

struct run {
  size_t count, depth;
  bool names, has_new_leaves;
  struct session *session;
  struct sums given;
};

/* The later a phase, the heavier its samples, which a draw must allow for. */
static void feed(struct run *run, size_t from, size_t to) {
  if (run->session == NULL)
    run->session = session_create(&(struct session_options){0},
                                  (struct module_finder){.find = module_of_frame});
  for (uint64_t serial = from; serial < to; serial++) {
    const uint64_t random = hash_word(hash_word(serial));
    const uint64_t phase = serial * PHASES / run->count, thread = random >> 40 & 1;
    uint64_t frames[MAX_DEPTH];
    for (size_t i = 0; i < run->depth; i++)
      frames[i] = CALLER + 4 * i + (i <= 16 ? random >> 2 * i & 3 : 0);
    frames[0] = LEAF + (run->has_new_leaves ? serial
                                            : (random >> 44) % FUNCTIONS * FUNCTION_BYTES +
                                                  random % FUNCTION_BYTES);
    frames[run->depth - 2] = PHASE + phase;
    frames[run->depth - 1] = ROOT;
    const struct taken_sample sample = {.stack = {frames, run->depth, false},
                                        .labels.thread_name = thread_names[thread],
                                        .count = 1,
                                        .weight_ns = WEIGHT_NS * (int64_t)(phase + 1)};
    session_add(run->session, &sample, INT64_MAX);
    add_to_sums(&run->given, PHASE + phase, frames[0], thread, sample.weight_ns);
    if (run->names && session_is_crowded(run->session)) {
      name_locations(run->session);
      session_make_room(run->session);
    }
  }
}

static bool says_less_detail(const struct profile *profile) {
  bool says = false;
  for (size_t i = 0; i < profile->comments.count; i++)
    says |= quality_is_less_detail(profile_string(profile, profile->comments.items[i]));
  return says;
}

static void check_sums(const struct run *run, const struct profile *profile) {
  const struct sums found = sums_of(profile);
  assert_true(says_less_detail(profile));
  assert_int_equal(found.total, run->given.total);
  assert_int_equal(profile_total(profile, 0), run->count);
  for (size_t i = 0; i < PHASES; i++)
    assert_true(llabs(found.by_phase[i] - run->given.by_phase[i]) < found.total / 200);
  int64_t thread_error = 0;
  for (size_t i = 0; i < FUNCTIONS; i++)
    thread_error += found.by_function[0][i] - run->given.by_function[0][i];
  assert_int_equal(thread_error, 0);
  if (run->names)
    assert_memory_equal(found.by_function, run->given.by_function, sizeof found.by_function);
}

static void check_run(struct run run) {
  feed(&run, 0, run.count);
  assert_false(stack_table_is_full(&run.session->stacks));
  struct profile *copy = profile_copy(run.session->profile);
  check_sums(&run, copy);
  profile_free(copy);
  session_free(run.session);
}

TEST(too_many_stacks_keep_their_callers_functions_and_labels) {
  check_run((struct run){.count = 200000, .depth = 12, .names = true});
}

TEST(too_many_addresses_without_names_keep_their_callers_and_labels) {
  check_run((struct run){.count = 210000, .depth = 4, .has_new_leaves = true});
}

TEST(deep_stacks_share_their_callers_and_merge_whole) {
  struct run run = {.count = 40000, .depth = MAX_DEPTH, .names = true};
  feed(&run, 0, run.count);
  const struct profile *profile = run.session->profile;
  assert_true(profile->frames.count < profile->shared_frames / 8);
  struct profile *merged = profile_create();
  assert_int_equal(profile_merge(merged, profile, NULL, NULL), 0);
  check_sums(&run, merged);
  profile_free(merged);
  session_free(run.session);
}

static void check_file(const struct run *run, const struct buffer *file) {
  struct profile *loaded = NULL;
  assert_int_equal(load_bytes("file", file->data, file->size, &loaded, NULL), 0);
  check_sums(run, loaded);
  profile_free(loaded);
}

/* These files are of several pieces each. */
TEST(checkpoints_and_whole_files_are_right_after_thinning) {
  struct run run = {.count = 24000, .depth = MAX_DEPTH, .names = true};
  struct journal *journal = journal_create(FORMAT_PPROF_GZIP);
  for (size_t part = 0; part < 8; part++) {
    feed(&run, run.count / 8 * part, run.count / 8 * (part + 1));
    name_locations(run.session);
    assert_int_equal(journal_update(journal, run.session->profile, NULL, 0, NULL), 0);
  }
  check_file(&run, journal_bytes(journal));
  const enum format formats[] = {FORMAT_PPROF_GZIP, FORMAT_PPROF_ZSTD};
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    struct buffer file = {0};
    assert_int_equal(format_encode(run.session->profile, formats[i], &file, NULL), 0);
    check_file(&run, &file);
    buffer_free(&file);
  }
  journal_free(journal);
  session_free(run.session);
}

TEST(what_was_saved_before_thinning_is_not_saved_again) {
  struct run run = {.count = 24000, .depth = MAX_DEPTH, .names = true};
  feed(&run, 0, run.count / 2);
  session_note_saved(run.session);
  const int64_t saved = run.given.total;
  feed(&run, run.count / 2, run.count);
  session_drop_saved(run.session);
  const struct profile *profile = run.session->profile;
  assert_true(says_less_detail(profile));
  assert_int_equal(profile_total(profile, 1), run.given.total - saved);
  for (size_t i = 0; i < profile->values.count; i++)
    assert_true(profile->values.items[i] >= 0);
  session_free(run.session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(too_many_stacks_keep_their_callers_functions_and_labels),
      cmocka_unit_test(too_many_addresses_without_names_keep_their_callers_and_labels),
      cmocka_unit_test(deep_stacks_share_their_callers_and_merge_whole),
      cmocka_unit_test(checkpoints_and_whole_files_are_right_after_thinning),
      cmocka_unit_test(what_was_saved_before_thinning_is_not_saved_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
