#include "format/window_name.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/starts_with.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Nanoseconds since the epoch would overflow soon after LAST_YEAR. */
enum { FIRST_YEAR = 1970, LAST_YEAR = 2200, DAY_S = 86400 };

static const enum kind kinds_with_windows[] = {KIND_CPU, KIND_WALL, KIND_HEAP, KIND_BLOCK,
                                               KIND_THREADCREATE};

/* The days from the epoch to the start of a month. Dates are worked out here because gmtime_r would
 * take libc's lock on the time zone, and call malloc. */
static int64_t days_before(int64_t year, int64_t month) {
  static const int16_t before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  enum { LEAP_DAYS_BEFORE_FIRST_YEAR = 477 };
  const int64_t last = month > 2 ? year : year - 1;
  return (year - FIRST_YEAR) * 365 + last / 4 - last / 100 + last / 400 -
         LEAP_DAYS_BEFORE_FIRST_YEAR + before_month[month - 1];
}

void window_name_format(const struct window_name *name, char text[WINDOW_NAME_MAX]) {
  const int64_t start_ns = name->start_ns > 0 ? name->start_ns : 0;
  const int64_t days = start_ns / NS_PER_S / DAY_S;
  const int seconds = (int)(start_ns / NS_PER_S % DAY_S);
  int64_t year = FIRST_YEAR + days / 366;
  int64_t month = 12;
  while (days_before(year + 1, 1) <= days)
    year++;
  while (month > 1 && days_before(year, month) > days)
    month--;
  const int64_t date = year * 10000 + month * 100 + days - days_before(year, month) + 1;
  if (snprintf(text, WINDOW_NAME_MAX,
               "%" PRId64 "T%02d%02d%02d.%09" PRId64 "Z-%" PRId64 "ms-%" PRIu32 "-%08" PRIx32
               "%s.%s.pb.zst",
               date, seconds / 3600, seconds / 60 % 60, seconds % 60, start_ns % NS_PER_S,
               name->length_ms, name->pid, name->token, name->is_last ? "-last" : "",
               kind_names[name->kind].name) < 0)
    text[0] = '\0';
}

/* Reads up to 11 digits, then passes over `after` if that follows. */
static int64_t take_number(const char **text, int base, const char *after) {
  static const char digits[] = "0123456789abcdef";
  int64_t number = 0;
  const char *digit;
  for (int i = 0; i < 11 && (digit = memchr(digits, **text, (size_t)base)) != NULL; i++, (*text)++)
    number = number * base + (digit - digits);
  if (strncmp(*text, after, strlen(after)) == 0)
    *text += strlen(after);
  return number;
}

bool window_name_parse(const char *text, struct window_name *out) {
  const char *at = text;
  const int64_t date = take_number(&at, 10, "T");
  const int64_t time = take_number(&at, 10, ".");
  const int64_t fraction_ns = take_number(&at, 10, "Z-");
  const int64_t year = date / 10000, month = date / 100 % 100;
  if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > 12 || time > 235959)
    return false;
  const int64_t seconds = (days_before(year, month) + date % 100 - 1) * DAY_S +
                          time / 10000 * 3600 + time / 100 % 100 * 60 + time % 100;
  out->start_ns = seconds * NS_PER_S + fraction_ns;
  out->length_ms = take_number(&at, 10, "ms-");
  out->pid = (uint32_t)take_number(&at, 10, "-");
  out->token = (uint32_t)take_number(&at, 16, ".");
  out->is_last = starts_with(at, "-last.");
  at += out->is_last ? strlen("-last.") : 0;
  for (size_t i = 0; i < COUNT_OF(kinds_with_windows); i++) {
    out->kind = kinds_with_windows[i];
    const char *kind = kind_names[out->kind].name;
    if (strncmp(at, kind, strlen(kind)) == 0) {
      char again[WINDOW_NAME_MAX];
      window_name_format(out, again);
      return strcmp(text, again) == 0;
    }
  }
  return false;
}
