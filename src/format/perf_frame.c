#include "format/perf_line.h"

enum { SOURCE_MARGIN = 10 }; /* a bar and a padded line number, under -F +srccode */

static bool is_hex(struct text word) { return text_is_hex(word, &(uint64_t){0}); }

static const char *find(struct text text, const char *part) {
  return memmem(text.at, text_length(text), part, strlen(part));
}

bool perf_begins_with_address(struct text text, size_t width) {
  const char *start = text.at;
  const struct text word = text_take_word(&text);
  return (size_t)(word.end - start) >= width && is_hex(word);
}

static struct text without_offset(struct text text) {
  const char *plus = memrchr(text.at, '+', text_length(text));
  struct text offset = {plus ?: text.end, text.end};
  return text_take(&offset, "+0x") && is_hex(offset) ? (struct text){text.at, plus} : text;
}

static bool ends_with_offset(const char *start, const char *end) {
  const char *digits = end;
  while (digits > start && is_hex((struct text){digits - 1, digits}))
    digits--;
  return digits < end && digits - start >= 3 && memcmp(digits - 3, "+0x", 3) == 0;
}

/* Finds the parenthesis that opens the object, or returns NULL. A path may hold any parentheses,
 * and a symbol balanced ones. The surest sign is the end of the symbol, and the next is the slash
 * that begins a path. */
static const char *object_start(struct text text) {
  if (text_is_empty(text) || text.end[-1] != ')')
    return NULL;
  const char *path = NULL;
  for (const char *at = text.at; (at = memchr(at, '(', (size_t)(text.end - at))) != NULL; at++) {
    if (at == text.at && (at[1] == '/' || at[1] == '['))
      return at;
    if (at == text.at || !text_is_blank(at[-1]))
      continue;
    if (ends_with_offset(text.at, at - 1) ||
        text_equals((struct text){text.at, at - 1}, "[unknown]"))
      return at;
    path = at[1] == '/' ? at : path;
  }
  size_t depth = 0;
  for (const char *at = text.end; path == NULL && at-- > text.at;) {
    depth += *at == ')';
    if (*at == '(' && --depth == 0)
      return at == text.at || text_is_blank(at[-1]) ? at : NULL;
  }
  return path;
}

bool perf_parse_frame(struct text line, struct perf_frame *frame) {
  const struct text address = text_take_word(&line);
  if (!is_hex(address))
    return false;
  line = text_trim(line);
  const char *open = object_start(line);
  frame->address = address;
  frame->symbol = without_offset(text_trim((struct text){line.at, open ?: line.end}));
  frame->object = open != NULL ? without_offset((struct text){open + 1, line.end - 1})
                               : (struct text){line.end, line.end};
  return true;
}

static bool is_page_size(struct text word) {
  return text_equals(word, "N/A") ||
         (text_take_decimal(&word, &(uint64_t){0}) && text_length(word) == 1 && *word.at != '\0' &&
          strchr("BKMGT", *word.at) != NULL);
}

/* An entry of a branch stack is FROM/TO/PREDICTION/TRANSACTION/ABORT/CYCLES. */
static bool is_branch(struct text word) {
  return find(word, "/-/-/") != NULL || find(word, "/X/-/") != NULL || find(word, "/X/A/") != NULL;
}

/* Cuts off registers, branches, instructions, a physical address, page sizes and the IPC. */
static struct text without_tail(struct text text) {
  static const char *const marks[] = {"\t IPC: ", " ABI:", " ilen: ", " insn: "};
  for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
    if (i == 0 || (!text_is_empty(text) && text.end[-1] != ')'))
      text.end = find(text, marks[i]) ?: text.end;
  for (;;) {
    struct text before = text;
    const struct text word = text_take_last_word(&before);
    const char *start = text_is_empty(before) ? text.at : before.end;
    /* Unlike the address of a frame, a physical one has no blank before its column. */
    const bool is_physical = word.end - start == PERF_COLUMN && start != text.at && is_hex(word);
    if (text_is_empty(word) || word.end[-1] == ')' ||
        !(is_physical || is_page_size(word) || is_branch(word)))
      return text;
    text.end = start;
  }
}

bool perf_find_frame(struct text rest, struct perf_frame *frame) {
  rest = without_tail(rest);
  /* The frame has the last padded address, but for the target of a branch. Text that has lost its
   * padding can only begin with the frame. */
  struct text found = rest;
  while (!text_is_empty(rest)) {
    if (perf_begins_with_address(rest, PERF_COLUMN + 1))
      found.at = rest.at;
    const struct text word = text_take_word(&rest);
    if (text_equals(word, "=>") && perf_begins_with_address(rest, PERF_COLUMN)) {
      found.end = word.at;
      break;
    }
  }
  return perf_parse_frame(found, frame);
}

static bool is_source_code(struct text line) {
  const char *start = line.at;
  if (!text_take(&line, "|") || !text_take_decimal(&line, &(uint64_t){0}))
    return false;
  text_skip_blanks(&line);
  return text_is_empty(line) || line.at - start >= SOURCE_MARGIN;
}

/* -F +brstackinsn lists instructions, each with a tab after its address. */
static bool is_instruction(struct text line) {
  return text_take(&line, "\t") && text_take_hex(&line, &(uint64_t){0}) && text_take(&line, "\t");
}

bool perf_is_detail(struct text line) {
  if (text_starts_with(line, "\t"))
    return is_instruction(line) || text_starts_with(line, "\t IPC: ");
  return is_source_code(line) || text_starts_with(line, "PERF_RECORD_FINISHED") ||
         (text_starts_with(line, " ") && text_is_empty(text_trim(without_tail(line))));
}

bool perf_parse_srcline(struct text line, struct text *file, uint32_t *number) {
  if (text_is_empty(line) || !text_is_blank(*line.at))
    return false;
  line = text_trim(without_tail(line));
  line = text_trim((struct text){line.at, object_start(line) ?: line.end});
  const char *colon = memrchr(line.at, ':', text_length(line));
  uint64_t value = 0;
  const bool has_line =
      colon != NULL && text_is_decimal((struct text){colon + 1, line.end}, &value);
  *file = (struct text){line.at, has_line ? colon : line.at};
  *number = has_line && value <= UINT32_MAX ? (uint32_t)value : 0;
  return has_line || (!text_is_empty(line) && line.end[-1] == ']');
}
