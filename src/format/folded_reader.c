/* Reads folded stacks. */
#include "format/reader.h"

/* Values are parsed exactly, as millionths, and kept in the coarsest unit that holds them all. */
enum { MILLION = 1000000, DECIMALS = 6, DIGITS_MAX = 30, EXPONENT_MAX = 400 };
typedef __int128_t millionths;

struct stack_line {
  struct text stack;
  millionths values[2];
};

struct layout {
  bool is_differential;
  int64_t step; /* millionths in one of the profile's units */
};

/* Appends a decimal digit. A value that is far too large stops growing, so that it cannot overflow
 * here and is refused later. */
static millionths append_digit(millionths value, int digit) {
  const millionths ceiling = (millionths)1 << 100;
  return value < ceiling ? value * 10 + digit : ceiling;
}

static bool take_exponent(struct text *word, int64_t *shift) {
  if (!text_take(word, "e") && !text_take(word, "E"))
    return true;
  const bool negative = !text_take(word, "+") && text_take(word, "-");
  uint64_t exponent;
  if (!text_take_decimal(word, &exponent) || exponent > EXPONENT_MAX)
    return false;
  *shift += negative ? -(int64_t)exponent : (int64_t)exponent;
  return true;
}

static bool parse_value(struct text word, millionths *out) {
  const bool negative = !text_take(&word, "+") && text_take(&word, "-");
  millionths value = 0;
  int64_t shift = DECIMALS, digits = 0;
  for (; !text_is_empty(word) && text_is_digit(*word.at); word.at++, digits++)
    value = append_digit(value, *word.at - '0');
  if (text_take(&word, "."))
    for (; !text_is_empty(word) && text_is_digit(*word.at); word.at++)
      if (digits++ < DIGITS_MAX) {
        value = append_digit(value, *word.at - '0');
        shift--;
      }
  if (digits == 0 || !take_exponent(&word, &shift) || !text_is_empty(word))
    return false;
  for (; shift > 0; shift--)
    value = append_digit(value, 0);
  for (; shift < 0; shift++)
    value = (value + (shift == -1 ? 5 : 0)) / 10;
  *out = negative ? -value : value;
  return true;
}

static bool parse_stack_line(struct text line, size_t value_count, struct stack_line *parsed) {
  for (size_t i = value_count; i-- > 0;)
    if (!parse_value(text_take_last_word(&line), &parsed->values[i]))
      return false;
  parsed->stack = line;
  return !text_is_empty(line) && !text_starts_with(line, "// ");
}

static bool has_callers(struct text stack) {
  return memchr(stack.at, ';', text_length(stack)) != NULL;
}

bool folded_recognize(struct reader *reader) {
  size_t lines = 0, stacks = 0, chains = 0;
  struct stack_line parsed;
  for (struct text line; lines < READER_RECOGNIZE_LINES && reader_next_content(reader, &line);) {
    lines++;
    if (parse_stack_line(line, 1, &parsed)) {
      stacks++;
      chains += has_callers(parsed.stack);
    }
  }
  /* Prose and tables have lines that end in a number too, but hardly with a ';' before it. */
  return chains > 0 ? stacks * 5 >= lines : stacks * 2 > lines && stacks + 1 >= lines;
}

/* A name may end in a number, so a file is differential only if every line has two values. */
static bool is_differential(const struct reader *reader) {
  struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
  struct stack_line parsed;
  for (struct text line; reader_next_content(&lookahead, &line);)
    if (parse_stack_line(line, 1, &parsed) && !parse_stack_line(line, 2, &parsed))
      return false;
  return true;
}

static struct layout layout_find(const struct reader *reader) {
  struct layout layout = {is_differential(reader), MILLION};
  struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
  const size_t count = 1U + layout.is_differential;
  struct stack_line parsed;
  for (struct text line; layout.step > 1 && reader_next_content(&lookahead, &line);)
    if (parse_stack_line(line, count, &parsed))
      for (size_t i = 0; i < count; i++)
        while (parsed.values[i] % layout.step != 0)
          layout.step /= 1000;
  return layout;
}

static int add_stack_line(struct reader *reader, const struct stack_line *parsed, int64_t step) {
  int64_t values[2];
  for (size_t i = 0; i < reader->profile->type_count; i++)
    if (__builtin_add_overflow(parsed->values[i] / step, 0, &values[i]))
      return reader_fail(reader, "the value does not fit in 64 bits");
  for (struct text rest = parsed->stack; !text_is_empty(rest);) {
    const char *end = memchr(rest.at, ';', text_length(rest)) ?: rest.end;
    const struct text name = text_trim((struct text){rest.at, end});
    rest.at = end + (end < rest.end);
    if (text_is_empty(name))
      continue;
    const int result = reader_push(reader, reader_add_frame(reader, name, text_of(""), 0));
    if (result < 0)
      return result;
  }
  array_reverse(reader->stack.items, reader->stack.count);
  return reader_add_sample(reader, 0, values);
}

int folded_read(struct reader *reader) {
  const struct layout layout = layout_find(reader);
  const char *unit = layout.step == MILLION ? "count"
                     : layout.step > 1      ? "thousandths"
                                            : "millionths";
  int result = layout.is_differential ? profile_add_type(reader->profile, "before", unit) : 0;
  if (result >= 0)
    result = profile_add_type(reader->profile, "samples", unit);
  result = reader_check(reader, result);
  for (struct text line; result >= 0 && reader_next_line(reader, &line);) {
    struct stack_line parsed;
    text_skip_blanks(&line);
    const bool is_stack = parse_stack_line(line, reader->profile->type_count, &parsed);
    if (text_starts_with(line, "#")) {
      /* This comment may really be a stack whose root begins with '#', so it is counted in the
       * warning. */
      if (is_stack && !text_is_blank(line.at[1]) && has_callers(parsed.stack))
        reader_skip_line(reader);
    } else if (is_stack) {
      result = add_stack_line(reader, &parsed, layout.step);
    } else if (!text_is_empty(line)) {
      reader_skip_line(reader);
    }
  }
  return result < 0 ? result : 0;
}
