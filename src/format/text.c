#include "format/text.h"

struct text text_take_word(struct text *text) {
  text_skip_blanks(text);
  const char *start = text->at;
  while (text->at < text->end && !text_is_blank(*text->at))
    text->at++;
  return (struct text){start, text->at};
}

struct text text_take_last_word(struct text *text) {
  *text = text_trim(*text);
  struct text word = {text->end, text->end};
  while (word.at > text->at && !text_is_blank(word.at[-1]))
    word.at--;
  *text = text_trim((struct text){text->at, word.at});
  return word;
}

bool text_take_decimal(struct text *text, uint64_t *out) {
  const char *at = text->at;
  uint64_t value = 0;
  for (; at < text->end && text_is_digit(*at); at++)
    if (__builtin_mul_overflow(value, 10U, &value) ||
        __builtin_add_overflow(value, (unsigned)(*at - '0'), &value))
      return false;
  if (at == text->at)
    return false;
  text->at = at;
  *out = value;
  return true;
}

/* A table, since digits and letters alternate at random in an address. 0 stands for the other
 * bytes. */
static const uint8_t hex_plus_one[UINT8_MAX + 1] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16};

bool text_take_hex(struct text *text, uint64_t *out) {
  struct text rest = *text;
  if (!text_take(&rest, "0x"))
    text_take(&rest, "0X");
  const char *start = rest.at;
  uint64_t value = 0;
  for (; rest.at < rest.end && hex_plus_one[(uint8_t)*rest.at] != 0; rest.at++) {
    if (value >> 60 != 0)
      return false;
    value = value << 4 | (hex_plus_one[(uint8_t)*rest.at] - 1U);
  }
  if (rest.at == start)
    return false;
  *text = rest;
  *out = value;
  return true;
}
