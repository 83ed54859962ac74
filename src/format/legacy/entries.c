#include "format/legacy/entries.h"

#include <endian.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

enum { ADDRESS_MAX_BYTES = 18, BATCH_COUNT = 32 };

bool entry_find_header(struct reader *reader, bool (*is_header)(struct text line),
                       struct text *header) {
  for (int i = 0; i < READER_RECOGNIZE_LINES && reader_next_content(reader, header); i++) {
    if (is_header(*header))
      return true;
    reader_skip_line(reader);
  }
  return false;
}

bool entry_take_char(struct text *text, char wanted) {
  text_skip_blanks(text);
  if (text_is_empty(*text) || *text->at != wanted)
    return false;
  text->at++;
  return true;
}

bool entry_take_number(struct text *text, int64_t *out) {
  const bool is_negative = entry_take_char(text, '-');
  uint64_t magnitude;
  if (!text_take_decimal(text, &magnitude) || magnitude > INT64_MAX)
    return false;
  *out = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
  return true;
}

uint32_t entry_take_line_number(struct text *file) {
  const char *colon = memrchr(file->at, ':', text_length(*file));
  if (colon == NULL)
    return 0;
  struct text digits = {colon + 1, file->end};
  int64_t line;
  if (!entry_take_number(&digits, &line) || !text_is_empty(digits))
    return 0;
  file->end = colon;
  return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

const char *entry_find(struct text text, const char *part) {
  return memmem(text.at, text_length(text), part, strlen(part));
}

int entry_reject(struct reader *reader, struct text line, const char *form) {
  struct text rest = line;
  while (!text_is_empty(rest) && (text_is_digit(*rest.at) || strchr(" \t:[]", *rest.at) != NULL))
    rest.at++;
  if ((text_is_digit(*line.at) && (text_is_empty(rest) || entry_find(line, "@") != NULL)) ||
      entry_find(line, "@ 0x") != NULL)
    return reader_fail(reader, "the line is damaged: it should read \"%s\"", form);
  reader_skip_line(reader);
  return 0;
}

/* Appends to *value the hexadecimal digits that begin eight bytes, all at once, and counts them. */
static inline unsigned digits_append(const char *at, uint64_t *value) {
  uint64_t word;
  memcpy(&word, at, sizeof(word));
  word = le64toh(word);
  /* Adding 0x80 - c sets the top bit of each byte that is at least c. */
  const uint64_t lower = word | EACH_BYTE(0x20);
  const uint64_t digits = (word + EACH_BYTE(0x80 - '0')) & ~(word + EACH_BYTE(0x80 - '9' - 1));
  const uint64_t letters = (lower + EACH_BYTE(0x80 - 'a')) & ~(lower + EACH_BYTE(0x80 - 'g'));
  const uint64_t others = (~(digits | letters) | word) & EACH_BYTE(0x80);
  const unsigned count = others != 0 ? (unsigned)__builtin_ctzll(others) / 8 : 8;
  uint64_t packed = (word & EACH_BYTE(0x0f)) + 9 * (letters >> 7 & EACH_BYTE(1));
  packed = __builtin_bswap64(packed & EACH_BYTE(0x0f));
  packed = (packed | packed >> 4) & UINT64_C(0x00ff00ff00ff00ff);
  packed = (packed | packed >> 8) & UINT64_C(0x0000ffff0000ffff);
  packed = (packed | packed >> 16) & UINT32_MAX;
  *value = *value << 4 * count | packed >> 4 * (8 - count);
  return count;
}

/* Takes one address. Most of a file's bytes pass through here, so the usual form has a fast path.
 */
static inline bool address_take(struct text *list, uint64_t *address) {
  *address = 0;
  if (text_length(*list) > ADDRESS_MAX_BYTES && text_starts_with(*list, "0x")) {
    unsigned count = digits_append(list->at + 2, address);
    if (count == 8)
      count += digits_append(list->at + 10, address);
    if (count > 0 && list->at[2 + count] == ' ') {
      list->at += 2 + count + 1;
      return true;
    }
  }
  struct text rest = *list;
  if (!(text_take_hex(&rest, address) || text_take(&rest, "(nil)")) ||
      !(text_is_empty(rest) || text_is_blank(*rest.at)))
    return false;
  *list = rest;
  return true;
}

static int address_reject(struct reader *reader, struct text list) {
  const struct text word = text_take_word(&list);
  return reader_fail(reader, "\"%.*s\" is not an address",
                     text_length(word) < 40 ? (int)text_length(word) : 40, word.at);
}

/* Works in batches, so that the cache's entries are fetched while parsing goes on. */
static int list_push(struct addresses *addresses, struct text list) {
  uint64_t batch[BATCH_COUNT];
  size_t count;
  do {
    for (count = 0; count < BATCH_COUNT; count++) {
      text_skip_blanks(&list);
      if (text_is_empty(list) || *list.at == '#')
        break;
      uint64_t address;
      if (!address_take(&list, &address))
        return address_reject(addresses->reader, list);
      batch[count] = addresses->is_java ? address : address_of_call(address);
      __builtin_prefetch(addresses_recent(addresses, batch[count]));
    }
    for (size_t i = 0; i < count; i++) {
      const int result = addresses_push(addresses, batch[i]);
      if (result < 0)
        return result;
    }
  } while (count == BATCH_COUNT);
  return 0;
}

static bool symbol_line_follows(const struct reader *reader) {
  struct text rest = {(const char *)reader->bytes + reader->position,
                      (const char *)reader->bytes + reader->size};
  while (rest.at < rest.end && (text_is_blank(*rest.at) || *rest.at == '\n' || *rest.at == '\r'))
    rest.at++;
  if (rest.at >= rest.end || *rest.at++ != '#')
    return false;
  text_skip_blanks(&rest);
  return text_starts_with(rest, "0x") || text_starts_with(rest, "labels: {");
}

/* "# 0x4a1b main.work+0x1b /src/main.go:12", or only the address of code that has no name. */
static int symbol_line_push(struct addresses *addresses, struct text line) {
  struct reader *reader = addresses->reader;
  uint64_t address;
  if (!entry_take_char(&line, '#'))
    return 0;
  text_skip_blanks(&line);
  if (!text_take_hex(&line, &address))
    return 0;
  line = text_trim(line);
  if (text_is_empty(line))
    return addresses_push(addresses, address);
  struct text name = line, file = text_of("");
  const char *offset = entry_find(line, "+0x");
  if (offset != NULL) {
    name.end = line.at = offset;
    (void)text_take_word(&line);
    file = text_trim(line);
  }
  const uint32_t number = entry_take_line_number(&file);
  return reader_push(reader, reader_add_frame(reader, name, file, number));
}

int entry_push_stack(struct addresses *addresses, struct text list) {
  struct reader *reader = addresses->reader;
  int result = 0;
  while (result >= 0 && symbol_line_follows(reader)) {
    struct text line = text_of("");
    while (text_is_empty(line) && reader_next_line(reader, &line)) {
    }
    result = symbol_line_push(addresses, line);
  }
  return result < 0 || reader->stack.count > 0 ? result : list_push(addresses, list);
}

int64_t entry_truncate(double value) {
  if (value >= 0x1p63)
    return INT64_MAX;
  return value > -0x1p63 ? (int64_t)value : -INT64_MAX;
}

int entry_set_types(struct reader *reader, const char *const *names, const char *period_type,
                    const char *period_unit, int64_t period) {
  int result = 0;
  for (; *names != NULL && result >= 0; names += 2)
    result = profile_add_type(reader->profile, names[0], names[1]);
  if (result >= 0)
    result = profile_set_period(reader->profile, period_type, period_unit, period);
  return reader_check(reader, result);
}
