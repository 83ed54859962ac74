/* A thread's name may look like any of the fields after it. So each place where the name could end
 * is tried, and the one from which the fields reach furthest is right. */
#include "format/perf_line.h"

/* A command has at most 15 bytes, but programs that imitate perf write whole thread names. */
enum { COMMAND_MAX_WORDS = 24 };
enum { ID_COLUMN = 5, PERIOD_COLUMN = 10, ADDRESS_MIN_DIGITS = 8 };

struct cursor {
  struct text rest;
  const char *command_limit; /* no name that the kernel keeps goes past this */
  unsigned doubtful, fields;
};

static bool take_integer(struct text *word) {
  text_take(word, "-");
  return text_take_decimal(word, &(uint64_t){0});
}

static bool take_seconds(struct text *word) {
  return take_integer(word) && (text_take(word, ".") || text_take(word, ",")) && take_integer(word);
}

static bool is_time(struct text word) { return take_seconds(&word) && text_equals(word, ":"); }

static bool is_integer(struct text word) { return take_integer(&word) && text_is_empty(word); }

static bool is_id_pair(struct text word) {
  return take_integer(&word) && text_take(&word, "/") && is_integer(word);
}

static bool is_cpu(struct text word) {
  return text_take(&word, "[") && take_integer(&word) && text_equals(word, "]");
}

static bool is_mode(struct text word) {
  for (const char *at = word.at; at < word.end; at++)
    if (*at == '\0' || strchr("KUHGgMESp", *at) == NULL)
      return false;
  return text_length(word) >= 1 && text_length(word) <= 3;
}

static bool is_day(struct text word) {
  return take_integer(&word) && text_take(&word, "-") && take_integer(&word) &&
         text_take(&word, "-") && is_integer(word);
}

static bool is_time_of_day(struct text word) {
  return take_integer(&word) && text_take(&word, ":") && take_integer(&word) &&
         text_take(&word, ":") && take_seconds(&word) && text_is_empty(word);
}

static bool is_event(struct text word) {
  return (text_length(word) > 1 && word.end[-1] == ':' && !is_time(word)) ||
         text_starts_with(word, "PERF_RECORD_");
}

static struct text peek(struct text rest) { return text_take_word(&rest); }

static struct text peek_second(struct text rest) {
  text_take_word(&rest);
  return peek(rest);
}

/* The width of the next word, with the blanks before it. */
static size_t peek_width(struct text rest) { return (size_t)(peek(rest).end - rest.at); }

static bool take_field(struct cursor *cursor, enum perf_field field, bool (*fits)(struct text)) {
  const struct text word = peek(cursor->rest);
  if (!fits(word) || ((cursor->doubtful & field) != 0 && word.end <= cursor->command_limit))
    return false;
  cursor->rest.at = word.end;
  cursor->fields |= field;
  return true;
}

static void take_id(struct cursor *cursor) {
  const struct text word = peek(cursor->rest), next = peek_second(cursor->rest);
  if (take_field(cursor, PERF_ID, is_id_pair)) {
    /* The second id is padded on its right, which must not count as the next field's width. */
    const char *slash = memchr(word.at, '/', text_length(word));
    while (cursor->rest.at - slash <= ID_COLUMN && text_starts_with(cursor->rest, "  "))
      cursor->rest.at++;
  } else if (peek_width(cursor->rest) < PERIOD_COLUMN || is_cpu(next) || is_time(next)) {
    take_field(cursor, PERF_ID, is_integer);
  }
}

static bool is_count(struct text word) { return text_is_decimal(word, &(uint64_t){0}); }

/* An address or a weight may consist of decimal digits too, but its column is wider. */
static bool period_is_next(struct text rest) {
  const struct text next = peek_second(rest);
  const size_t width = peek_width(rest);
  return is_event(next) || (width < PERF_COLUMN && (width >= PERIOD_COLUMN || text_is_empty(next) ||
                                                    text_is_hex(next, &(uint64_t){0})));
}

static struct perf_header parse_fields(struct text line, const char *command_end,
                                       unsigned doubtful) {
  const size_t most = text_length(line) < PERF_COLUMN ? text_length(line) : PERF_COLUMN;
  struct cursor cursor = {{command_end, line.end}, line.at + most, doubtful, 0};
  struct perf_header header = {.command = text_trim((struct text){line.at, command_end}),
                               .event = {line.end, line.end}};
  header.id = peek(cursor.rest);
  take_id(&cursor);
  take_field(&cursor, PERF_CPU, is_cpu);
  const struct text padding = {peek(cursor.rest).end, line.end};
  if (text_is_empty(padding) || text_starts_with(padding, "   "))
    take_field(&cursor, PERF_MODE, is_mode);
  if (is_time_of_day(peek_second(cursor.rest)) && take_field(&cursor, PERF_DATE, is_day))
    text_take_word(&cursor.rest);
  header.time = peek(cursor.rest);
  take_field(&cursor, PERF_TIME, is_time);
  struct text word = peek(cursor.rest);
  if (period_is_next(cursor.rest) && take_field(&cursor, PERF_PERIOD, is_count))
    text_is_decimal(word, &header.period);
  word = peek(cursor.rest);
  if (take_field(&cursor, PERF_EVENT, is_event))
    header.event = (struct text){word.at, word.end - (word.end[-1] == ':')};
  header.rest = cursor.rest;
  header.fields = cursor.fields;
  return header;
}

/* Whether nothing suggests that the fields begin further right. */
static bool is_complete(const struct perf_header *header) {
  return (header->fields & (PERF_TIME | PERF_EVENT)) != 0 || text_is_empty(header->rest) ||
         perf_begins_with_address(header->rest, PERF_COLUMN);
}

/* A line that begins with a data address has no command. */
static bool is_data_address(const struct perf_header *header) {
  return header->fields == 0 && text_length(header->command) >= ADDRESS_MIN_DIGITS &&
         text_is_hex(header->command, &(uint64_t){0});
}

/* Of two readings that reach equally far, the one with the shorter name stands, unless it took a
 * narrow number for the period where the other finds the id. */
static bool is_better(const struct perf_header *trial, const struct perf_header *best) {
  return trial->rest.at > best->rest.at ||
         (trial->rest.at == best->rest.at && (trial->fields & ~best->fields & PERF_ID) != 0);
}

bool perf_parse_header(struct text line, struct perf_layout layout, struct perf_header *header) {
  bool is_found = false;
  struct text rest = line;
  const bool has_empty_command = peek(line).at - line.at > PERF_COLUMN;
  if (has_empty_command)
    rest.at += PERF_COLUMN;
  for (int words = 0; words <= COMMAND_MAX_WORDS; words++) {
    const bool is_long = words > 0 && rest.at - line.at > PERF_COLUMN;
    /* A long name that begins with '#' is the start of a comment. */
    if (is_long && (is_found || *text_trim(line).at == '#'))
      break;
    const struct perf_header trial = parse_fields(line, rest.at, layout.doubtful);
    if ((trial.fields & layout.required) == layout.required && is_complete(&trial) &&
        (!is_long || trial.fields != 0) && !is_data_address(&trial) &&
        (!is_found || is_better(&trial, header))) {
      *header = trial;
      is_found = true;
    }
    if (text_is_empty(text_take_word(&rest)))
      break;
  }
  return is_found;
}

int64_t perf_time_ns(const struct perf_header *header) {
  enum { SECOND_NS = 1000000000 };
  struct text word = header->time;
  uint64_t seconds;
  if ((header->fields & PERF_TIME) == 0 || !text_take_decimal(&word, &seconds) ||
      seconds >= INT64_MAX / SECOND_NS)
    return -1;
  int64_t time_ns = (int64_t)seconds * SECOND_NS;
  for (int64_t digit_ns = SECOND_NS / 10; ++word.at < word.end && text_is_digit(*word.at);
       digit_ns /= 10)
    time_ns += (*word.at - '0') * digit_ns;
  return time_ns;
}

int32_t perf_tid(const struct perf_header *header) {
  if ((header->fields & PERF_ID) == 0)
    return 0;
  struct text word = header->id;
  const char *slash = memchr(word.at, '/', text_length(word));
  word.at = slash != NULL ? slash + 1 : word.at;
  uint64_t tid;
  return text_is_decimal(word, &tid) && tid <= INT32_MAX ? (int32_t)tid : 0;
}
