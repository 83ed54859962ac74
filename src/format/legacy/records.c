#include "format/legacy/records.h"

enum { HEX_DIGITS_MAX = 16 };

/* A digit's value plus one. */
static const uint8_t HEX_VALUES[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16};

bool record_find_header(struct reader *reader, bool (*is_header)(struct text line),
                        struct text *header) {
  for (int i = 0; i < READER_RECOGNIZE_LINES && reader_next_content(reader, header); i++) {
    if (is_header(*header))
      return true;
    reader_skip_line(reader);
  }
  return false;
}

bool record_take_mark(struct text *text, char mark) {
  text_skip_blanks(text);
  if (text_is_empty(*text) || *text->at != mark)
    return false;
  text->at++;
  return true;
}

bool record_take_number(struct text *text, int64_t *out) {
  const bool is_negative = record_take_mark(text, '-');
  uint64_t magnitude;
  if (!text_take_decimal(text, &magnitude) || magnitude > INT64_MAX)
    return false;
  *out = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
  return true;
}

uint32_t record_take_line_number(struct text *file) {
  const char *colon = memrchr(file->at, ':', text_length(*file));
  if (colon == NULL)
    return 0;
  struct text digits = {colon + 1, file->end};
  int64_t line;
  if (!record_take_number(&digits, &line) || !text_is_empty(digits))
    return 0;
  file->end = colon;
  return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

const char *record_find(struct text text, const char *part) {
  return memmem(text.at, text_length(text), part, strlen(part));
}

int record_reject(struct reader *reader, struct text line, const char *form) {
  struct text rest = line;
  while (!text_is_empty(rest) && (text_is_digit(*rest.at) || strchr(" \t:[]", *rest.at) != NULL))
    rest.at++;
  if ((text_is_digit(*line.at) && (text_is_empty(rest) || record_find(line, "@") != NULL)) ||
      record_find(line, "@ 0x") != NULL)
    return reader_fail(reader, "the record is damaged: it should read \"%s\"", form);
  reader_skip_line(reader);
  return 0;
}

/* Most of a file's bytes pass through here. Returns the end of the address, or NULL. */
static inline const char *address_parse(const char *at, const char *end, uint64_t *out) {
  if (end - at > 2 && at[0] == '0' && (at[1] | 0x20) == 'x')
    at += 2;
  const char *first = at;
  uint64_t address = 0;
  for (unsigned digit; at < end && (digit = HEX_VALUES[(uint8_t)*at]) != 0; at++)
    address = address << 4 | (digit - 1);
  *out = address;
  return at > first && at - first <= HEX_DIGITS_MAX && (at == end || text_is_blank(*at)) ? at
                                                                                         : NULL;
}

static int list_push(struct addresses *addresses, struct text list) {
  for (text_skip_blanks(&list); !text_is_empty(list) && *list.at != '#'; text_skip_blanks(&list)) {
    uint64_t address = 0;
    const char *next = address_parse(list.at, list.end, &address);
    if (next == NULL && !text_take(&list, "(nil)")) {
      const struct text word = text_take_word(&list);
      return reader_fail(addresses->reader, "\"%.*s\" is not an address",
                         text_length(word) < 40 ? (int)text_length(word) : 40, word.at);
    }
    if (next != NULL)
      list.at = next;
    const int result =
        addresses_push(addresses, addresses->is_java ? address : address_of_call(address));
    if (result < 0)
      return result;
  }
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
  if (!record_take_mark(&line, '#'))
    return 0;
  text_skip_blanks(&line);
  if (!text_take_hex(&line, &address))
    return 0;
  line = text_trim(line);
  if (text_is_empty(line))
    return addresses_push(addresses, address);
  struct text name = line, file = text_of("");
  const char *offset = record_find(line, "+0x");
  if (offset != NULL) {
    name.end = line.at = offset;
    (void)text_take_word(&line);
    file = text_trim(line);
  }
  const uint32_t number = record_take_line_number(&file);
  return reader_push(reader, reader_add_frame(reader, name, file, number));
}

int record_push_stack(struct addresses *addresses, struct text list) {
  struct reader *reader = addresses->reader;
  int result = 0;
  for (struct text line;
       result >= 0 && symbol_line_follows(reader) && reader_next_line(reader, &line);)
    result = symbol_line_push(addresses, line);
  return result < 0 || reader->stack.count > 0 ? result : list_push(addresses, list);
}

int64_t record_truncate(double value) {
  if (value >= 0x1p63)
    return INT64_MAX;
  return value > -0x1p63 ? (int64_t)value : -INT64_MAX;
}

int record_add_types(struct reader *reader, const char *const *names) {
  int result = 0;
  for (; *names != NULL && result >= 0; names += 2)
    result = profile_add_type(reader->profile, names[0], names[1]);
  return reader_check(reader, result);
}
