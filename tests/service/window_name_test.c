#include "format/window_name.h"

#include "base/array.h"
#include "base/clock.h"
#include "support/unit.h"

#include <string.h>

static void names_agree_with_the_calendar_sort_by_time_and_parse_back(void **state) {
  (void)state;
  static const enum kind kinds[] = {KIND_CPU, KIND_WALL, KIND_HEAP, KIND_BLOCK, KIND_THREADCREATE};
  char before[WINDOW_NAME_MAX] = "", text[WINDOW_NAME_MAX], date[32];
  for (time_t seconds = 0; seconds < 7000000000; seconds += 86399) {
    const struct window_name name = {.start_ns = seconds * NS_PER_S + seconds % 1000,
                                     .length_ms = seconds % 100000,
                                     .pid = (uint32_t)seconds,
                                     .token = (uint32_t)seconds * 31,
                                     .kind = kinds[(size_t)seconds % COUNT_OF(kinds)],
                                     .is_last = seconds % 2};
    struct window_name parsed;
    struct tm parts;
    window_name_format(&name, text);
    assert_memory_equal(text, date,
                        strftime(date, sizeof date, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &parts)));
    assert_true(strcmp(before, text) < 0);
    assert_true(window_name_parse(text, &parsed));
    assert_true(parsed.start_ns == name.start_ns && parsed.length_ms == name.length_ms &&
                parsed.pid == name.pid && parsed.token == name.token && parsed.kind == name.kind &&
                parsed.is_last == name.is_last);
    memcpy(before, text, sizeof text);
  }
}

static void a_name_that_is_nearly_ours_is_refused(void **state) {
  (void)state;
  static const char *const others[] = {
      "20230229T000000.000000000Z-1ms-1-0000000a.cpu.pb.zst",
      "20240229T006000.000000000Z-1ms-1-0000000a.cpu.pb.zst",
      "20240229T000000.000000000Z-1ms-1-0000000a.threads.pb.zst",
      "20240229T000000.000000000Z-1ms-1-0000000a.jemalloc.pb.zst",
      "99991231T000000.000000000Z-1ms-1-0000000a.cpu.pb.zst",
      "20240229T000000.000000000Z-01ms-1-0000000a.cpu.pb.zst",
      "20240229T000000.000000000Z-1ms-99999999999-0000000a.cpu.pb.zst",
      "20240229T000000.000000000Z-1ms-1-0000000a.cpu.pb.zst.saved"};
  char ours[] = "20240229T000000.000000000Z-1ms-1-0000000a-last.cpu.pb.zst";
  struct window_name parsed;
  for (size_t i = 0; i < COUNT_OF(others); i++)
    assert_false(window_name_parse(others[i], &parsed));
  assert_true(window_name_parse(ours, &parsed));
  for (size_t length = strlen(ours); length-- > 0;) {
    ours[length] = '\0';
    assert_false(window_name_parse(ours, &parsed));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_agree_with_the_calendar_sort_by_time_and_parse_back),
      cmocka_unit_test(a_name_that_is_nearly_ours_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
