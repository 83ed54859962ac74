/* Contention text of C++, Go and Java; and Java's heap text, which has the same grammar:
 * a heading, "key = value" lines, and entries "AMOUNT COUNT @ 0x...". */
#include "format/legacy/entries.h"
#include "format/legacy/readers.h"

enum { JAVA_HEAP_RATE_BYTES = 512 << 10, UNIT_MAX_BYTES = 32 };

struct settings {
  bool is_heap, is_java;
  int64_t cycles_per_second, period, duration_ms;
  char unit[UNIT_MAX_BYTES];
};

static bool line_is_header(struct text line) {
  return text_starts_with(line, "--- contentionz ") || text_starts_with(line, "--- contention:") ||
         text_starts_with(line, "--- mutex:") || text_starts_with(line, "--- heapz ");
}

static int setting_read(struct reader *reader, struct settings *settings, struct text key,
                        struct text value) {
  int64_t *number = NULL;
  if (text_equals(key, "cycles/second"))
    number = &settings->cycles_per_second;
  else if (text_equals(key, "sampling period"))
    number = &settings->period;
  else if (text_equals(key, "ms since reset"))
    number = &settings->duration_ms;
  else if (text_equals(key, "format"))
    settings->is_java = text_equals(value, "java");
  else if (text_equals(key, "resolution") && text_length(value) < UNIT_MAX_BYTES)
    *(char *)mempcpy(settings->unit, value.at, text_length(value)) = '\0';
  else if (!text_equals(key, "discarded samples"))
    reader_skip_line(reader);
  if (number != NULL && !(entry_take_number(&value, number) && text_is_empty(value)))
    return reader_fail(reader, "\"%.*s\" is not a whole number", (int)text_length(key), key.at);
  return 0;
}

/* Stops before the first entry. */
static int settings_read(struct reader *reader, struct settings *settings) {
  struct text line;
  int result = 0;
  for (struct reader ahead = *reader;
       result >= 0 && reader_next_content(&ahead, &line) && !text_is_digit(*line.at);) {
    const char *equals = entry_find(line, "=");
    if (equals == NULL)
      result = entry_reject(&ahead, line, "AMOUNT COUNT @ ADDRESSES");
    else
      result = setting_read(&ahead, settings, text_trim((struct text){line.at, equals}),
                            text_trim((struct text){equals + 1, line.end}));
    *reader = ahead;
  }
  return result;
}

static int types_add(struct reader *reader, const struct settings *settings) {
  const char *unit = settings->is_heap ? "bytes" : "nanoseconds";
  if (settings->unit[0] != '\0')
    unit = settings->unit;
  const char *const heap[] = {"inuse_objects", "count", "inuse_space", unit, NULL};
  const char *const contention[] = {"contentions", "count", "delay", unit, NULL};
  reader->profile->duration_ns = entry_truncate((double)settings->duration_ms * 1e6);
  return settings->is_heap
             ? entry_set_types(reader, heap, "space", "bytes", JAVA_HEAP_RATE_BYTES)
             : entry_set_types(reader, contention, "contentions", "count", settings->period);
}

/* `values` is the count, then the amount. False if they do not fit. */
static bool values_scale(const struct settings *settings, int64_t values[2]) {
  if (settings->is_heap) {
    unsample_pair(values, JAVA_HEAP_RATE_BYTES);
    return true;
  }
  const int64_t period = settings->period > 0 ? settings->period : 1;
  if (settings->cycles_per_second > 0)
    values[1] = entry_truncate((double)values[1] * (double)period /
                               ((double)settings->cycles_per_second / 1e9));
  else if (settings->is_java && __builtin_mul_overflow(values[1], period, &values[1]))
    return false;
  return !__builtin_mul_overflow(values[0], period, &values[0]);
}

static int entry_read(struct addresses *addresses, const struct settings *settings,
                      struct text line) {
  struct reader *reader = addresses->reader;
  struct text rest = line;
  int64_t values[2];
  if (addresses->is_java && text_starts_with(line, "0x"))
    return 0;
  if (!entry_take_number(&rest, &values[1]) || !entry_take_number(&rest, &values[0]) ||
      !entry_take_char(&rest, '@'))
    return entry_reject(reader, line, "AMOUNT COUNT @ ADDRESSES");
  if (!values_scale(settings, values))
    return reader_fail(reader, "a value is too large for the sampling period");
  const int result = entry_push_stack(addresses, rest);
  return result < 0 ? result : reader_add_sample(reader, 0, values);
}

static int contention_read(struct addresses *addresses, struct text header) {
  struct reader *reader = addresses->reader;
  struct settings settings = {.is_heap = text_starts_with(header, "--- heapz "), .period = 1};
  int result = settings_read(reader, &settings);
  if (result >= 0 && (settings.is_java || settings.is_heap))
    result = addresses_read_java_names(addresses, reader->position);
  if (result >= 0)
    result = types_add(reader, &settings);
  for (struct text line; result >= 0 && reader_next_content(reader, &line);)
    result = entry_read(addresses, &settings, line);
  return result;
}

const struct legacy_format legacy_contention = {line_is_header, contention_read};
