#include "format/perf_line.h"

/* A command has at most 15 bytes, but programs that imitate perf write whole thread names. */
enum { HEADER_MAX_WORDS = 24 };

static bool is_hex(struct text word) { return text_is_hex(word, &(uint64_t){0}); }

static bool take_integer(struct text *word) {
  uint64_t value;
  text_take(word, "-");
  return text_take_decimal(word, &value);
}

static bool is_time(struct text word) {
  return take_integer(&word) && (text_take(&word, ".") || text_take(&word, ",")) &&
         take_integer(&word) && text_equals(word, ":");
}

static bool is_id(struct text word) {
  return take_integer(&word) && (!text_take(&word, "/") || take_integer(&word)) &&
         text_is_empty(word);
}

static bool is_cpu(struct text word) {
  return text_take(&word, "[") && take_integer(&word) && text_equals(word, "]");
}

static bool is_event(struct text word) { return text_length(word) > 1 && word.end[-1] == ':'; }

/* Finds the first word that `fits`, and what is on either side. */
static bool split_at(struct text line, bool (*fits)(struct text word), struct text *before,
                     struct text *after) {
  struct text rest = line;
  for (int i = 0; i < HEADER_MAX_WORDS && !text_is_empty(rest); i++) {
    const struct text word = text_take_word(&rest);
    if (fits(word)) {
      *before = (struct text){line.at, word.at};
      *after = rest;
      return true;
    }
  }
  return false;
}

static void drop_last(struct text *text, bool (*fits)(struct text word)) {
  struct text rest = *text;
  if (fits(text_take_last_word(&rest)))
    *text = rest;
}

/* What follows the time. A number there is the period, unless it is the frame's address. */
static void parse_period_and_event(struct text rest, struct perf_header *header) {
  struct text after = rest;
  struct text word = text_take_word(&after);
  if (text_is_decimal(word, &header->period)) {
    struct text further = after;
    const struct text next = text_take_word(&further);
    header->has_period = text_is_empty(next) || is_event(next) || is_hex(next);
    if (header->has_period) {
      rest = after;
      word = text_take_word(&after);
    }
  }
  if (is_event(word) || text_starts_with(word, "PERF_RECORD_")) {
    header->event = (struct text){word.at, word.end - is_event(word)};
    rest = after;
  }
  header->rest = text_trim(rest);
}

bool perf_parse_header(struct text line, struct perf_header *header) {
  const struct text none = {line.end, line.end};
  struct text before, after;
  *header = (struct perf_header){.command = none, .event = none, .rest = none};
  if (split_at(line, is_time, &before, &after)) {
    header->has_time = true;
    parse_period_and_event(after, header);
  } else if (split_at(line, is_event, &before, &after)) {
    parse_period_and_event((struct text){before.end, line.end}, header);
    /* A lone number before the event is taken for the id. */
    struct text rest = before;
    if (text_is_decimal(text_take_last_word(&rest), &header->period)) {
      struct text further = rest;
      const struct text previous = text_take_last_word(&further);
      header->has_period = is_id(previous) || is_cpu(previous);
      before = header->has_period ? rest : before;
    }
  } else if (split_at(line, is_id, &before, &after)) {
    struct text rest = after;
    header->command = text_trim(before);
    header->rest = text_trim(is_cpu(text_take_word(&rest)) ? rest : after);
    return true;
  } else {
    return false;
  }
  drop_last(&before, is_cpu);
  drop_last(&before, is_id);
  header->command = text_trim(before);
  return true;
}

/* Both the symbol and the object may hold parentheses, but only the object's follow a blank. */
static struct text without_object(struct text frame) {
  if (text_is_empty(frame) || frame.end[-1] != ')')
    return frame;
  size_t depth = 0;
  for (const char *at = frame.end; at-- > frame.at;) {
    depth += *at == ')';
    if (*at == '(' && --depth == 0)
      return at == frame.at || text_is_blank(at[-1]) ? text_trim((struct text){frame.at, at})
                                                     : frame;
  }
  return frame;
}

bool perf_parse_frame(struct text line, struct text *symbol) {
  if (!is_hex(text_take_word(&line)))
    return false;
  *symbol = without_object(text_trim(line));
  const char *plus = memrchr(symbol->at, '+', text_length(*symbol));
  if (plus != NULL) {
    struct text offset = {plus, symbol->end};
    if (text_take(&offset, "+0x") && is_hex(offset))
      symbol->end = plus;
  }
  if (text_is_empty(*symbol))
    *symbol = text_of("[unknown]");
  return true;
}

bool perf_parse_srcline(struct text line, struct text *file, uint32_t *number) {
  if (text_is_empty(line) || !text_is_blank(*line.at))
    return false;
  line = without_object(text_trim(line));
  const char *colon = memrchr(line.at, ':', text_length(line));
  uint64_t value = 0;
  const bool has_line =
      colon != NULL && text_is_decimal((struct text){colon + 1, line.end}, &value);
  *file = (struct text){line.at, has_line ? colon : line.at};
  *number = has_line && value <= UINT32_MAX ? (uint32_t)value : 0;
  return has_line || (!text_is_empty(line) && line.end[-1] == ']');
}
