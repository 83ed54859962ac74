#include "format/symbol_list.h"

#include <ctype.h>

enum { NM_MIN_DIGITS = 8 };

/* A title such as "Add these" begins with a hexadecimal word too. */
static bool word_is_address(struct text word, uint64_t *number) {
  bool has_digit = text_length(word) >= NM_MIN_DIGITS;
  for (const char *at = word.at; at < word.end; at++)
    has_digit |= text_is_digit(*at);
  return has_digit && text_is_hex(word, number);
}

/* Takes nm's letter, if a name follows it. */
static bool kind_take(struct text *line, struct listed_symbol *symbol) {
  struct text rest = *line;
  const struct text word = text_take_word(&rest);
  if (text_length(word) != 1 || text_is_empty(rest) ||
      !(isalpha((unsigned char)*word.at) || *word.at == '?'))
    return false;
  symbol->is_code = strchr("TtWwi", *word.at) != NULL;
  *line = rest;
  return true;
}

/* ADDRESS [[SIZE] KIND] NAME, where the name may have blanks and nm -l puts a tab after it. */
static bool symbol_parse(struct text line, struct listed_symbol *symbol) {
  *symbol = (struct listed_symbol){.is_code = true};
  if (!word_is_address(text_take_word(&line), &symbol->address))
    return false;
  struct text rest = line;
  uint64_t size = 0;
  if (word_is_address(text_take_word(&rest), &size) && kind_take(&rest, symbol)) {
    symbol->size = size;
    line = rest;
  } else {
    kind_take(&line, symbol);
  }
  line = text_trim(line);
  const char *tab = memchr(line.at, '\t', text_length(line));
  symbol->name = (struct text){line.at, tab != NULL ? tab : line.end};
  return !text_is_empty(symbol->name);
}

static bool is_undefined(struct text line) {
  return text_take(&line, "U ") || text_take(&line, "w ") || text_take(&line, "v ");
}

/* Sorts by address. Of several symbols at one address the last is used, so code sorts after data,
 * and an earlier line after a later one. */
static int symbol_compare(const void *left, const void *right, void *context) {
  (void)context;
  const struct listed_symbol *a = left, *b = right;
  if (a->address != b->address)
    return COMPARE(a->address, b->address);
  return COMPARE(a->is_code, b->is_code) ?: COMPARE(b->name.at, a->name.at);
}

bool symbol_list_read(struct symbol_list *list, struct reader *reader) {
  for (struct text line; reader_next_content(reader, &line);) {
    struct listed_symbol symbol;
    if (symbol_parse(line, &symbol)) {
      if (!ARRAY_PUSH(&list->all, symbol))
        return false;
    } else if (!is_undefined(line)) {
      reader_skip_line(reader);
    }
  }
  array_sort(list->all.items, list->all.count, sizeof *list->all.items, symbol_compare, NULL);
  return true;
}

const struct listed_symbol *symbol_list_below(const struct symbol_list *list, uint64_t address) {
  const size_t count =
      array_count_up_to(list->all.items, list->all.count, sizeof *list->all.items, address);
  return count > 0 ? &list->all.items[count - 1] : NULL;
}
