#include "report/text.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SCALE_STEPS_MAX = 5, NUMBER_TEXT_MAX = 40 };

struct scale {
  const char *unit;
  uint64_t factor;
  const char *steps[SCALE_STEPS_MAX + 1];
};

static const struct scale scales[] = {
    {"nanoseconds", 1000, {"ns", "us", "ms", "s"}},
    {"microseconds", 1000, {"us", "ms", "s"}},
    {"milliseconds", 1000, {"ms", "s"}},
    {"bytes", 1024, {"B", "KiB", "MiB", "GiB", "TiB"}},
};

static const struct scale *scale_find(const char *unit) {
  for (size_t i = 0; i < COUNT_OF(scales); i++)
    if (strcmp(scales[i].unit, unit) == 0)
      return &scales[i];
  return NULL;
}

static uint64_t magnitude(int64_t value) { return value < 0 ? -(uint64_t)value : (uint64_t)value; }

/* value * multiplier / divisor, to the nearest. */
static __uint128_t ratio(uint64_t value, unsigned multiplier, uint64_t divisor) {
  return ((__uint128_t)value * multiplier + divisor / 2) / divisor;
}

bool text_shows_unit(const char *unit) { return scale_find(unit) != NULL; }

void text_quantity(struct buffer *out, int64_t value, const char *unit, int width) {
  const struct scale *scale = scale_find(unit);
  if (scale == NULL || value == 0) {
    buffer_printf(out, "%*" PRId64, width, value);
    return;
  }
  const char *const *step = scale->steps;
  uint64_t divisor = 1;
  while (step[1] != NULL && ratio(magnitude(value), 100, divisor) / 100 >= scale->factor) {
    divisor *= scale->factor;
    step++;
  }
  const __uint128_t hundredths = ratio(magnitude(value), 100, divisor);
  char text[NUMBER_TEXT_MAX];
  if (divisor == 1)
    (void)snprintf(text, sizeof text, "%" PRId64 " %s", value, *step);
  else
    (void)snprintf(text, sizeof text, "%s%" PRIu64 ".%02u %s", value < 0 ? "-" : "",
                   (uint64_t)(hundredths / 100), (unsigned)(hundredths % 100), *step);
  buffer_printf(out, "%*s", width, text);
}

void text_percent(struct buffer *out, int64_t part, int64_t whole, int width) {
  const __uint128_t tenths = whole == 0 ? 0 : ratio(magnitude(part), 1000, magnitude(whole));
  const bool negative = tenths != 0 && (part < 0) != (whole < 0);
  char text[NUMBER_TEXT_MAX];
  (void)snprintf(text, sizeof text, "%s%" PRIu64 ".%u%%", negative ? "-" : "",
                 (uint64_t)(tenths / 10), (unsigned)(tenths % 10));
  buffer_printf(out, "%*s", width, text);
}

void text_offset(struct buffer *out, int64_t ns) {
  const uint64_t us = magnitude(ns) / 1000;
  const bool is_ms = us % 1000 == 0;
  buffer_printf(out, "%c%" PRIu64 ".%0*" PRIu64 "s", ns < 0 ? '-' : '+', us / 1000000,
                is_ms ? 3 : 6, us % 1000000 / (is_ms ? 1000 : 1));
}

void text_style(struct buffer *out, bool colour, enum text_style style) {
  static const char *const codes[] = {
      [TEXT_PLAIN] = "0", [TEXT_BOLD] = "1",   [TEXT_DIM] = "2",
      [TEXT_RED] = "31",  [TEXT_GREEN] = "32", [TEXT_YELLOW] = "33"};
  if (colour)
    buffer_printf(out, "\033[%sm", codes[style]);
}
