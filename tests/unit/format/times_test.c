/* Times, threads and spans through the formats of other viewers. */
#include "base/memory.h"
#include "format/format.h"
#include "format/json/reader.h"
#include "format/load.h"
#include "format/reader_times.h"
#include "profile/timeline.h"
#include "support/unit.h"
#include "unit/format/example.h"

#include <inttypes.h>
#include <jansson.h>

#define MS INT64_C(1000000)

static struct error error;

static struct profile *load(const void *bytes, size_t size) {
  struct profile *profile = NULL;
  if (load_memory("in", bytes, size, &(struct load_options){.json = &json_reader}, &profile,
                  &error) < 0)
    fail_msg("%s", error.text);
  return profile;
}

static struct buffer encode(const struct profile *profile, enum format format) {
  struct buffer out = {0};
  assert_int_equal(format_encode(profile, format, &out, &error), 0);
  return out;
}

static struct profile *through(const struct profile *profile, enum format format) {
  struct buffer file = encode(profile, format);
  struct profile *copy = load(file.data, file.size);
  buffer_free(&file);
  return copy;
}

/* Each event as "leaf/tid@microseconds=value of the last type". Frees the profile. */
static void expect_events(struct profile *profile, const char *expected) {
  struct buffer text = {0};
  uint32_t *order = timeline_by_time(profile);
  for (size_t i = 0; i < profile->timeline.events.count; i++) {
    const struct event *event = &profile->timeline.events.items[order[i]];
    const struct location *leaf =
        &profile->locations.items[*profile_frames(profile, event->sample)];
    buffer_printf(&text, "%s/%d@%" PRId64 "=%" PRId64 " ",
                  profile_function_name(profile, profile_function(profile, leaf, 0)), event->tid,
                  (event->end_ns - event->spread_ns - profile->time_ns) / 1000,
                  timeline_values(profile, order[i])[profile->type_count - 1]);
  }
  example_expect_text(&text, expected);
  memory_free(order);
  profile_free(profile);
}

/* Also after a stay in a pprof file. */
static void expect_times(const char *text, int64_t duration_us, const char *expected) {
  struct profile *profile = load(text, strlen(text));
  assert_int_equal(profile->time_ns, 0);
  assert_int_equal(profile->duration_ns, duration_us * 1000);
  expect_events(through(profile, FORMAT_PPROF_GZIP), expected);
  expect_events(profile, expected);
}

static void add_event(struct profile *profile, uint32_t sample, int32_t tid, int64_t end_ms,
                      int64_t count) {
  const struct event event = {profile->time_ns + end_ms * MS, count > 1 ? count * MS : 0, sample,
                              tid};
  profile_values(profile, sample)[0] += count;
  profile_values(profile, sample)[1] += count * MS;
  assert_int_equal(timeline_add_event(profile, &event, (const int64_t[]){count, count * MS}), 0);
}

/* Thread 7 runs b, a, b, and thread 8 waits. 1 ms of each stack has no time. */
static struct profile *timed_example(void) {
  struct profile *profile = example_create();
  example_add(profile, "main>a", "one", MS);
  example_add(profile, "main>b", "one", MS);
  example_add(profile, "main>wait", "two", MS);
  add_event(profile, 1, 7, 30, 1);
  add_event(profile, 0, 7, 20, 1);
  add_event(profile, 1, 7, 10, 1);
  add_event(profile, 2, 8, 16, 4);
  const struct timed_span span = {.begin_ns = profile->time_ns + 5 * MS + 1,
                                  .end_ns = profile->time_ns + 25 * MS,
                                  .count = 4,
                                  .name = (string_id)profile_add_string(profile, "GET \"/\""),
                                  .label_set = profile->samples.items[0].label_set,
                                  .tid = 7,
                                  .is_open = true};
  assert_int_equal(timeline_add_span(profile, &span), 0);
  return profile;
}

static void expect_same_stacks(const struct profile *profile, enum format format) {
  struct profile *copy = through(profile, format);
  copy->default_type = copy->type_count - 1;
  struct buffer before = encode(profile, FORMAT_FOLDED), after = encode(copy, FORMAT_FOLDED);
  example_expect_text(&after, buffer_terminate(&before));
  buffer_free(&before);
  profile_free(copy);
}

TEST(writers_keep_the_order_of_time_and_every_total) {
  struct profile *profile = timed_example();
  static const enum format formats[] = {FORMAT_CPUPROFILE, FORMAT_SPEEDSCOPE, FORMAT_FIREFOX,
                                        FORMAT_FIREFOX_GZIP};
  for (size_t i = 0; i < COUNT_OF(formats); i++)
    expect_same_stacks(profile, formats[i]);
  expect_events(through(profile, FORMAT_FIREFOX),
                "b/7@10000=1000000 wait/8@12000=1000000 wait/8@13000=1000000 "
                "wait/8@14000=1000000 wait/8@15000=1000000 a/7@20000=1000000 b/7@30000=1000000 ");
  expect_events(through(profile, FORMAT_CPUPROFILE),
                "b/0@0=1000000 wait/0@1000=1000000 wait/0@2000=1000000 wait/0@3000=1000000 "
                "wait/0@4000=1000000 a/0@5000=1000000 b/0@6000=1000000 a/0@7000=1000000 "
                "b/0@8000=1000000 wait/0@9000=1000000 ");
  expect_events(through(profile, FORMAT_SPEEDSCOPE),
                "b/0@0=1000000 a/0@1000=1000000 b/0@2000=1000000 wait/0@0=4000000 ");
  profile_free(profile);
}

TEST(a_difference_or_a_profile_without_times_gains_none) {
  struct profile *profile = timed_example();
  profile_values(profile, 1)[1] = MS; /* less than its events hold */
  for (int round = 0; round < 2; round++, timeline_drop(profile)) {
    expect_same_stacks(profile, FORMAT_CPUPROFILE);
    expect_same_stacks(profile, FORMAT_SPEEDSCOPE);
    expect_events(through(profile, FORMAT_SPEEDSCOPE), "");
    expect_events(through(profile, FORMAT_FIREFOX), "");
  }
  profile_values(profile, 1)[1] = -1234567;
  expect_same_stacks(profile, FORMAT_FIREFOX);
  profile_free(profile);
}

TEST(firefox_keeps_spans) {
  struct profile *profile = timed_example(), *copy = through(profile, FORMAT_FIREFOX);
  assert_int_equal(copy->timeline.spans.count, 1);
  const struct timed_span *span = copy->timeline.spans.items;
  assert_string_equal(profile_string(copy, span->name), "GET \"/\"");
  assert_string_equal(profile_label_text(copy, span->label_set, "thread"), "one");
  assert_int_equal(span->begin_ns, profile->time_ns + 5 * MS + 1);
  assert_int_equal(span->end_ns, profile->time_ns + 25 * MS);
  assert_true(span->count == 4 && span->is_open && span->tid == 7);
  profile_free(profile);
  profile_free(copy);
}

static void expect_json(const json_t *thread, const char *table, const char *column,
                        const char *expected) {
  char *text = json_dumps(json_object_get(json_object_get(thread, table), column),
                          JSON_COMPACT | JSON_ENCODE_ANY);
  assert_string_equal(text, expected);
  free(text);
}

TEST(firefox_tables_are_whole_and_hold_lines_and_inlining) {
  struct profile *profile = example_create();
  profile->types[1].unit = (string_id)profile_add_string(profile, "bytes");
  example_add_mapped(profile, 4096, 100);
  struct buffer file = encode(profile, FORMAT_FIREFOX);
  assert_memory_equal(file.data, "{\"meta\"", 7); /* by which Perfetto knows it */
  json_t *document = json_loadb((char *)file.data, file.size, JSON_REJECT_DUPLICATES, NULL);
  json_t *thread = json_array_get(json_object_get(document, "threads"), 0), *table, *column;
  const char *name, *key;
  json_object_foreach(thread, name, table) json_object_foreach(table, key, column) {
    if (json_is_array(column))
      assert_int_equal(json_array_size(column),
                       json_integer_value(json_object_get(table, "length")));
  }
  expect_json(thread, "samples", "weight", "[4096,100]");
  expect_json(thread, "samples", "weightType", "\"bytes\"");
  expect_json(thread, "stackTable", "prefix", "[null,0,1,0]");
  expect_json(thread, "frameTable", "line", "[null,21,7,null]");
  expect_json(thread, "frameTable", "inlineDepth", "[0,0,1,0]");
  expect_json(thread, "frameTable", "nativeSymbol", "[null,null,0,null]");
  expect_json(thread, "funcTable", "resource", "[-1,0,0,0]");
  expect_same_stacks(profile, FORMAT_FIREFOX);
  json_decref(document);
  buffer_free(&file);
  profile_free(profile);
}

TEST(perf_script_keeps_times_and_threads) {
  expect_times("a 1/2 [000] 900.000250: 5 cycles: 1f f (/x)\n"
               "a 1/3 [000] 901,500250999: 7 cycles: 1f g (/x)\n"
               "a 1/-1 [000] 900.500250: 9 cycles: 1f f (/x)\n"
               "a 1/3 [000] 902.000250: 1 cycles: 1f f (/x)\n",
               2000000, "f/2@0=5 f/0@500000=9 g/3@1500000=7 f/3@2000000=1 ");
  expect_times("a 1/2 cycles:\n\t1f f (/x)\n", 0, "");
}

#define NODES                                                                                      \
  "\"nodes\":[{\"id\":1,\"functionName\":\"f\"},{\"id\":2,\"functionName\":\"g\"}],"               \
  "\"samples\":[1,2,1]"

TEST(chrome_keeps_times_and_threads) {
  expect_times("{" NODES ",\"startTime\":5000,\"endTime\":5100,\"timeDeltas\":[10,20,30]}", 100,
               "f/0@10=20000 g/0@30=30000 f/0@60=40000 ");
  expect_times("[{\"name\":\"Profile\",\"ph\":\"P\",\"id\":1,\"tid\":4,\"args\":{\"data\":{"
               "\"startTime\":70}}},{\"name\":\"ProfileChunk\",\"id\":1,\"tid\":9,\"args\":{"
               "\"data\":{\"cpuProfile\":{" NODES "},\"timeDeltas\":[1,5,-2]}}}]",
               6, "f/4@1=5000 f/4@4=0 g/4@6=0 ");
}

#define SPEEDSCOPE(profile)                                                                        \
  "{\"shared\":{\"frames\":[{\"name\":\"f\"},{\"name\":\"g\"}]},\"profiles\":[{" profile "}]}"

TEST(speedscope_keeps_times_if_its_unit_is_one) {
  expect_times(SPEEDSCOPE("\"unit\":\"milliseconds\",\"startValue\":9,\"samples\":[[1],[0],[1]],"
                          "\"weights\":[1,2,3]"),
               6000, "g/0@0=1 f/0@1000=2 g/0@3000=3 ");
  expect_times(SPEEDSCOPE("\"unit\":\"microseconds\",\"startValue\":10,\"events\":["
                          "{\"type\":\"O\",\"frame\":0,\"at\":12},{\"type\":\"C\",\"frame\":0,"
                          "\"at\":15},{\"type\":\"O\",\"frame\":1,\"at\":20},{\"type\":\"C\","
                          "\"frame\":1,\"at\":21}]"),
               11, "f/0@2=3 g/0@10=1 ");
  expect_times(SPEEDSCOPE("\"unit\":\"bytes\",\"samples\":[[1]],\"weights\":[1]"), 0, "");
}

/* Stacks are this deep so that few events fill the timeline. */
static struct profile *read_many_events(uint32_t stacks) {
  enum { EVENTS = 2000, DEPTH = 1000 * TIMELINE_FRAMES_PER_EVENT };
  static uint32_t stack[DEPTH];
  struct reader reader = {.profile = example_create(), .error = &error};
  const int64_t values[] = {1, MS};
  profile_add_named_location(reader.profile, "f");
  for (uint32_t i = 0; i < stacks; i++)
    assert_int_equal(profile_add_sample(reader.profile, stack, DEPTH - i, 0, values), i);
  for (uint32_t i = 0; i < EVENTS; i++)
    assert_int_equal(reader_add_event(&reader, (struct event){i + 1, 0, i % stacks, 1}, values), 0);
  assert_true(timeline_size(reader.profile) <= TIMELINE_COMMAND_EVENTS);
  int64_t count = 0;
  for (size_t i = 0; i < reader.profile->timeline.events.count; i++)
    count += timeline_values(reader.profile, i)[0];
  assert_int_equal(count, EVENTS);
  return reader.profile;
}

TEST(too_many_events_are_coarsened_and_the_profile_says_so) {
  struct profile *profile = read_many_events(3);
  assert_int_equal(profile->comments.count, 1);
  profile_free(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(writers_keep_the_order_of_time_and_every_total),
      cmocka_unit_test(a_difference_or_a_profile_without_times_gains_none),
      cmocka_unit_test(firefox_keeps_spans),
      cmocka_unit_test(firefox_tables_are_whole_and_hold_lines_and_inlining),
      cmocka_unit_test(perf_script_keeps_times_and_threads),
      cmocka_unit_test(chrome_keeps_times_and_threads),
      cmocka_unit_test(speedscope_keeps_times_if_its_unit_is_one),
      cmocka_unit_test(too_many_events_are_coarsened_and_the_profile_says_so),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
