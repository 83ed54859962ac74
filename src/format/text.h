/* Pieces of a text that has no terminator, and the ways to take them apart. No locale is used.
 *
 * A text_take function consumes from the front, and leaves the text alone when it returns false. */
#ifndef CPUPROF_FORMAT_TEXT_H
#define CPUPROF_FORMAT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct text {
  const char *at, *end;
};

static inline struct text text_of(const char *string) {
  return (struct text){string, string + strlen(string)};
}

static inline size_t text_length(struct text text) { return (size_t)(text.end - text.at); }
static inline bool text_is_empty(struct text text) { return text.at == text.end; }
static inline bool text_is_blank(char c) { return c == ' ' || c == '\t'; }
static inline bool text_is_digit(char c) { return c >= '0' && c <= '9'; }

static inline bool text_starts_with(struct text text, const char *prefix) {
  return text_length(text) >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

static inline bool text_equals(struct text text, const char *string) {
  return text_length(text) == strlen(string) && text_starts_with(text, string);
}

static inline void text_skip_blanks(struct text *text) {
  while (text->at < text->end && text_is_blank(*text->at))
    text->at++;
}

static inline struct text text_trim(struct text text) {
  text_skip_blanks(&text);
  while (text.at < text.end && text_is_blank(text.end[-1]))
    text.end--;
  return text;
}

static inline bool text_take(struct text *text, const char *prefix) {
  if (!text_starts_with(*text, prefix))
    return false;
  text->at += strlen(prefix);
  return true;
}

/* Skips blanks, then takes all up to the next blank. Empty at the end. */
struct text text_take_word(struct text *text);

/* The same from the back. What is left has no trailing blanks. */
struct text text_take_last_word(struct text *text);

/* Digits only. False if there are none, or if the number does not fit. */
bool text_take_decimal(struct text *text, uint64_t *out);

/* The same in hexadecimal, with or without "0x". */
bool text_take_hex(struct text *text, uint64_t *out);

/* Whether the whole of a word is one such number. */
static inline bool text_is_decimal(struct text word, uint64_t *out) {
  return text_take_decimal(&word, out) && text_is_empty(word);
}

static inline bool text_is_hex(struct text word, uint64_t *out) {
  return text_take_hex(&word, out) && text_is_empty(word);
}

#endif
