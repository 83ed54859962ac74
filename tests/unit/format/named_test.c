/* The formats that carry names: round trips, the ways of saving a text, dialects and limits. */
#include "format/format.h"
#include "format/json/reader.h"
#include "format/load.h"
#include "support/unit.h"
#include "unit/format/example.h"

#include <errno.h>
#include <inttypes.h>

static struct error error, warning;
static const struct load_options options = {.json = &json_reader, .warning = &warning};

static struct profile *load(const void *bytes, size_t size) {
  struct profile *profile = NULL;
  if (load_memory("in", bytes, size, &options, &profile, &error) < 0)
    fail_msg("%s", error.text);
  return profile;
}

static struct buffer encode(const struct profile *profile, enum format format) {
  struct buffer out = {0};
  assert_int_equal(format_encode(profile, format, &out, &error), 0);
  return out;
}

/* Frees the profile. */
static void expect_stacks(struct profile *profile, const char *folded) {
  struct buffer text = encode(profile, FORMAT_FOLDED);
  example_expect_text(&text, folded);
  profile_free(profile);
}

static void expect_read(const char *text, const char *folded) {
  expect_stacks(load(text, strlen(text)), folded);
}

static void expect_refused(const char *text, int code, const char *cause) {
  struct profile *profile;
  assert_int_equal(
      load_memory("in", (const uint8_t *)text, strlen(text), &options, &profile, &error), -code);
  if (strstr(error.text, cause) == NULL)
    fail_msg("'%s' lacks '%s'", error.text, cause);
}

static struct buffer encode_perf(const struct profile *profile) {
  struct buffer out = {0};
  for (size_t i = 0; i < profile->samples.count; i++) {
    buffer_printf(&out, "a 2 %zu [001] 1.5: %" PRId64 " cpu-clock:u:\n", i,
                  profile_values(profile, i)[1]);
    for (size_t depth = 0; depth < profile->samples.items[i].depth; depth++) {
      const struct location *at = &profile->locations.items[profile_frames(profile, i)[depth]];
      const struct line *line = &profile->lines.items[at->first_line];
      buffer_printf(&out, "\t%16zx %s+0x1f (/a (deleted))\n", depth,
                    profile_string(profile, profile->functions.items[line->function].name));
    }
    buffer_putc(&out, '\n');
  }
  return out;
}

/* Bits of `way`: two for the line ending, two for the encoding, then a byte-order mark and a title.
 */
static struct buffer resave(const struct buffer *text, unsigned way) {
  static const char *const endings[] = {"\n", "\r\n", "\r", " \t\n\n"};
  struct buffer plain = {0}, out = {0};
  buffer_puts(&plain, way & 32 ? "My profile\n# a comment\n" : "");
  for (size_t i = 0; i + 1 < text->size; i++)
    if (text->data[i] == '\n')
      buffer_puts(&plain, endings[way & 3]);
    else
      buffer_putc(&plain, (char)text->data[i]);
  const bool wide = way & 4, big = way & 8;
  if (way & 16)
    buffer_puts(&out, !wide ? "\xef\xbb\xbf" : big ? "\xfe\xff" : "\xff\xfe");
  for (size_t i = 0; i < plain.size; i++) {
    const uint8_t unit[] = {0, plain.data[i], 0};
    buffer_append(&out, unit + !(wide && big), 1 + wide);
  }
  buffer_free(&plain);
  return out;
}

TEST(every_format_keeps_stacks_and_time_however_it_was_saved) {
  static const enum format formats[] = {FORMAT_PPROF_GZIP, FORMAT_PPROF_ZSTD, FORMAT_FOLDED,
                                        FORMAT_CPUPROFILE, FORMAT_SPEEDSCOPE, FORMAT_FIREFOX};
  struct random random = random_seeded(6);
  for (unsigned way = 0; way < 64; way++) {
    struct profile *profile = example_create();
    for (int i = 0; i < 40; i++) {
      static const char *const names[] = {"main", "f(int, char)", "a \"b\" \\", "x::y", "{z}"};
      struct buffer stack = {0};
      for (uint64_t depth = 1 + random_below(&random, 6); depth-- > 0;)
        buffer_printf(&stack, "%s%c", names[random_below(&random, COUNT_OF(names))],
                      depth > 0 ? '>' : 0);
      example_add(profile, (char *)stack.data, i % 2 ? "one" : "two",
                  1000 * (1 + (int64_t)random_below(&random, 1U << 30)));
      buffer_free(&stack);
    }
    struct buffer expected = encode(profile, FORMAT_FOLDED);
    buffer_putc(&expected, 0);
    for (size_t i = 0; i <= COUNT_OF(formats); i++) {
      struct buffer file =
          i < COUNT_OF(formats) ? encode(profile, formats[i]) : encode_perf(profile);
      const bool is_text = i >= 2;
      struct buffer saved = is_text ? resave(&file, way) : (struct buffer){0};
      struct profile *copy = is_text ? load(saved.data, saved.size) : load(file.data, file.size);
      assert_string_equal(warning.text, is_text && way & 32
                                            ? "in: skipped 1 line that was not understood (line 1)"
                                            : "");
      copy->default_type = copy->type_count - 1;
      expect_stacks(copy, (char *)expected.data);
      buffer_free(&file);
      buffer_free(&saved);
    }
    buffer_free(&expected);
    profile_free(profile);
  }
}

TEST(utf16_keeps_surrogate_pairs_and_replaces_lone_surrogates) {
  static const char text[] = "\xff\xfem\0;\0\x3d\xd8\x00\xde;\0\x00\xdc\x3d\xd8z\0 \0"
                             "7\0\n\0#\0\x3d\xd8";
  expect_stacks(load((const uint8_t *)text, sizeof text - 1),
                "m;\xf0\x9f\x98\x80;\xef\xbf\xbd\xef\xbf\xbdz 7\n");
}

TEST(folded_values_may_be_decimal_or_differential) {
  expect_read("a;b 1.5\na 2e1\n", "a 20000\na;b 1500\n");
  expect_read("a;b 1 2\na 3 4\n", "a 4\na;b 2\n");
  expect_read("a;worker 1 2\na 4\n", "a 4\na;worker 1 2\n");
  expect_refused("a;b 1\na 9223372036854775808\n", EBADMSG, "line 2: the value");
}

TEST(perf_script_may_have_other_fields) {
  expect_read("  dd 7 1.5: 9 cycles: ffff f+0x1 (/x)\n  dd 7 1.6: 9 cycles: ffff g (/x)\n",
              "f 1\ng 1\n");
  expect_read("a 1/2 cycles:\n\t1f f (inlined)\n\t1f g (/x)\n\t2f h (/x)\n", "h;g;f 1\n");
  expect_read("\n\t              1f f\n\t              2f g\n\n\t              2f g\n",
              "g 1\ng;f 1\n");
  expect_read("a 1 1.5: cycles:\n\t1f f (/x)\n  f.c:3\n\na 1 1.6: faults:\n\t1f g (/x)\n", "f 1\n");
  assert_string_equal(warning.text, "");
}

TEST(perf_frames_without_a_symbol_keep_their_module) {
  expect_read("a 1 1.5: cycles:\n"
              "\t1f [unknown] (/usr/lib/libz.so.1)\n"
              "\t2f [unknown] (/opt/a (/b)/libc).so (deleted))\n"
              "\t3f [unknown] ([kernel.kallsyms])\n"
              "\t4f [unknown] ([unknown])\n"
              "\t5f (/opt/app+0x5f)\n"
              "\t6f\n",
              "0x6f;[app];[unknown];[kernel.kallsyms];[libc).so];[libz.so.1] 1\n");
}

TEST(perf_symbols_and_paths_may_hold_parentheses) {
  expect_read("a 1 1.5: cycles:\n"
              "\t1f f<void (int)>::g (/opt/a (b/app)\n"
              "\t2f run (/srv/a.js:1) (/tmp/perf-1.map)\n"
              "\t3f h+0x1 (/opt/a (/b/app)\n",
              "h;run (/srv/a.js:1);f<void (int)>::g 1\n");
}

TEST(perf_takes_the_frame_and_not_another_address) {
  expect_read("a 1 1.5: sched:switch: a=1 ==> b=2 ffffffff81000010 schedule ([kernel.kallsyms])\n",
              "schedule 1\n");
  expect_read("a 1 1.5: branches:      55aa00001139 from (/a) =>     55aa00001200 to (/a)\n",
              "from 1\n");
  expect_read("a 1 1.5: cycles:      55aa00001139 f (/a) 0x10/0x20/P/-/-/0  0x30/0x40/M/-/-/3\n",
              "f 1\n");
  expect_read("             app      55aa00001139 f (/a)\n  f.c:8 ilen: 3               0 4K\n",
              "f 1\n");
  expect_read("a 1 1.5: faults:     7f10aa001000 table (/a)\n\n"
              "a 1 1.6: faults:     7f10aa002000 table (/a)\n\t1f f (/a)\n",
              "[unknown] 1\nf 1\n");
}

TEST(folded_stacks_with_aligned_counts_are_not_taken_for_perf_script) {
  expect_read("main                  12\nmain;add              1234\n", "main 12\nmain;add 1234\n");
}

#define TRACE_NODE(id, name, parent)                                                               \
  "{\"id\":" #id ",\"parent\":" #parent ",\"callFrame\":{\"functionName\":\"" name "\"}}"
#define TRACE_CHUNK(pid, nodes, samples, deltas)                                                   \
  "{\"name\":\"ProfileChunk\",\"ph\":\"P\",\"id\":\"0x1\",\"pid\":" #pid ",\"tid\":9,"             \
  "\"args\":{\"data\":{\"cpuProfile\":{\"nodes\":[" nodes "],\"samples\":[" samples "]},"          \
  "\"timeDeltas\":[" deltas "]}}}"

TEST(a_chrome_trace_gives_each_of_its_profiles) {
  static const char *const events[] = {
      "{\"name\":\"Profile\",\"ph\":\"P\",\"id\":\"0x1\",\"pid\":1,\"tid\":2,"
      "\"args\":{\"data\":{\"startTime\":100}}}",
      TRACE_CHUNK(1, TRACE_NODE(1, "(root)", 0) "," TRACE_NODE(2, "f", 1), "2,2", "1,10"),
      TRACE_CHUNK(5, TRACE_NODE(1, "(root)", 0) "," TRACE_NODE(2, "h", 1), "2,2", "1,7"),
      TRACE_CHUNK(1, TRACE_NODE(3, "g", 2), "3,2", "20,40"),
      "{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":2,\"args\":{\"name\":\"Main\"}}"};
  static const char *const wrappings[][2] = {
      {"{\"traceEvents\":[", "]}"}, {"[\n", "\n]\n"}, {"[", ",\n"}, {"[", ""}};
  for (size_t i = 0; i < COUNT_OF(wrappings); i++) {
    struct buffer text = {0};
    for (size_t event = 0; event < COUNT_OF(events); event++)
      buffer_printf(&text, "%s%s", event == 0 ? wrappings[i][0] : ",\n", events[event]);
    buffer_puts(&text, wrappings[i][1]);
    expect_stacks(load(text.data, text.size), "f 3\nf;g 1\nh 2\n");
    struct profile *profile = load(text.data, text.size);
    assert_string_equal(profile_label_text(profile, profile->samples.items[0].label_set, "thread"),
                        "Main");
    profile->default_type = 1;
    expect_stacks(profile, "f 30000\nf;g 40000\nh 7000\n");
    buffer_free(&text);
  }
  expect_refused("[{\"name\":\"Paint\",\"ph\":\"X\"}]", EBADMSG, "Chrome trace that holds no CPU");
  expect_refused("[{\"name\":\"Paint\",\"ph\":", EBADMSG, "bad JSON");
  expect_refused("[{\"name\":\"Paint\"}]", EBADMSG, "neither");
}

TEST(speedscope_events_may_have_fractional_times) {
  expect_read(
      "{\"shared\":{\"frames\":[{\"name\":\"f\"}]},\"profiles\":[{\"unit\":\"milliseconds\","
      "\"events\":[{\"type\":\"O\",\"frame\":0,\"at\":0.25},{\"type\":\"C\",\"frame\":0,\"at\":1.5}"
      "]}]}",
      "f 1250000\n");
}

TEST(what_is_damaged_or_no_profile_is_refused) {
  expect_refused("Dear reader,\nthis is chapter 1\nof a book.\n", EBADMSG, "not in a format");
  expect_refused("# nothing\n\n", EBADMSG, "empty");
  expect_refused("{\"a\":1}", EBADMSG, "neither");
  expect_refused("{\n\"nodes\":[", EBADMSG, "line 2");
  expect_refused("{\"nodes\":[],\"samples\":[4]}", EBADMSG, "samples[0]");
  expect_refused("{\"nodes\":[{\"id\":1,\"functionName\":\"f\",\"hitCount\":1,\"parent\":1}]}",
                 EBADMSG, "cycle");
}

static void expect_too_many(const char *start, const char *piece, const char *end) {
  struct buffer text = {0};
  buffer_puts(&text, start);
  for (int i = 0; i < READER_MAX_DEPTH; i++)
    buffer_puts(&text, piece);
  buffer_append(&text, end, strlen(end) + 1);
  expect_refused((char *)text.data, EFBIG, "limit");
  buffer_free(&text);
}

TEST(depth_and_nesting_are_limited) {
  expect_too_many("", "a;", "a 1");
  expect_too_many("a 1 1.5: cycles:\n", "\t1f f\n", "\t1f f\n");
  expect_too_many("{\"nodes\":", "[", "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_format_keeps_stacks_and_time_however_it_was_saved),
      cmocka_unit_test(utf16_keeps_surrogate_pairs_and_replaces_lone_surrogates),
      cmocka_unit_test(folded_values_may_be_decimal_or_differential),
      cmocka_unit_test(perf_script_may_have_other_fields),
      cmocka_unit_test(perf_frames_without_a_symbol_keep_their_module),
      cmocka_unit_test(perf_symbols_and_paths_may_hold_parentheses),
      cmocka_unit_test(perf_takes_the_frame_and_not_another_address),
      cmocka_unit_test(folded_stacks_with_aligned_counts_are_not_taken_for_perf_script),
      cmocka_unit_test(a_chrome_trace_gives_each_of_its_profiles),
      cmocka_unit_test(speedscope_events_may_have_fractional_times),
      cmocka_unit_test(what_is_damaged_or_no_profile_is_refused),
      cmocka_unit_test(depth_and_nesting_are_limited),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
