#include "cli/symbols_file.h"

#include "base/memory.h"
#include "cli/command.h"
#include "format/encoding.h"
#include "format/load.h"
#include "format/reader.h"
#include "report/frame.h"
#include "symbol/demangle.h"
#include "symbol/symbolizer.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { READ_STEP = 1 << 16, NM_MIN_DIGITS = 8 };

struct symbol {
  uint64_t address, size; /* with no size it reaches the next one */
  struct text name;
  bool is_code; /* the others only end the one before */
};

struct symbols {
  ARRAY(struct symbol) all; /* by address */
};

static int bytes_read(const char *path, struct buffer *bytes) {
  FILE *file = fopen(path, "re");
  if (file == NULL)
    return command_fail("cannot read %s: %s", path, strerror(errno));
  const size_t limit = (size_t)LOAD_MAX_MB << 20;
  for (uint8_t *room; bytes->size <= limit && !feof(file) && !ferror(file) &&
                      (room = buffer_reserve(bytes, READ_STEP)) != NULL;)
    bytes->size += fread(room, 1, READ_STEP, file);
  const int cause = ferror(file) ? errno : 0;
  (void)fclose(file);
  if (bytes->size > limit)
    return command_fail("cannot read %s: it is over the limit of %d MB", path, LOAD_MAX_MB);
  if (cause != 0)
    return command_fail("cannot read %s: %s", path, strerror(cause));
  return bytes->failed ? command_no_memory() : STATUS_OK;
}

static int text_decode(const char *path, struct buffer *bytes) {
  const enum encoding encoding = encoding_detect(bytes->data, bytes->size);
  if (encoding == ENCODING_BYTES || bytes->size == 0)
    return STATUS_OK;
  if (encoding == ENCODING_BINARY)
    return command_fail("%s is not text; give a program with --binary", path);
  struct buffer utf8 = {0};
  struct error error;
  const int result =
      encoding_convert_utf16(encoding, bytes->data, bytes->size, LOAD_MAX_MB, &utf8, &error);
  buffer_free(bytes);
  *bytes = utf8;
  return result < 0 ? command_fail("cannot read %s: %s", path, error.text) : STATUS_OK;
}

static bool word_is_hex(struct text word, uint64_t *number) {
  return text_take_hex(&word, number) && text_is_empty(word);
}

/* A title such as "Add these" begins with a hexadecimal word too. */
static bool word_is_address(struct text word, uint64_t *number) {
  bool has_digit = text_length(word) >= NM_MIN_DIGITS;
  for (const char *at = word.at; at < word.end; at++)
    has_digit |= text_is_digit(*at);
  return has_digit && word_is_hex(word, number);
}

/* Takes nm's letter, if a name follows it. */
static bool kind_take(struct text *line, struct symbol *symbol) {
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
static bool symbol_parse(struct text line, struct symbol *symbol) {
  *symbol = (struct symbol){.is_code = true};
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

/* Of those at one address the last is used: code, and then the first in the file. */
static int symbol_compare(const void *left, const void *right, void *context) {
  (void)context;
  const struct symbol *a = left, *b = right;
  if (a->address != b->address)
    return a->address < b->address ? -1 : 1;
  if (a->is_code != b->is_code)
    return a->is_code ? 1 : -1;
  return (a->name.at < b->name.at) - (a->name.at > b->name.at);
}

static int symbols_parse(const char *path, const struct buffer *bytes, struct symbols *symbols) {
  struct reader reader = {.bytes = bytes->data, .size = bytes->size};
  if (reader.size >= 3 && memcmp(reader.bytes, "\xef\xbb\xbf", 3) == 0) {
    reader.bytes += 3;
    reader.size -= 3;
  }
  for (struct text line; reader_next_content(&reader, &line);) {
    struct symbol symbol;
    if (symbol_parse(line, &symbol)) {
      if (!ARRAY_PUSH(&symbols->all, symbol))
        return command_no_memory();
    } else if (!is_undefined(line)) {
      reader_skip_line(&reader);
    }
  }
  if (symbols->all.count == 0)
    return command_fail("%s has no line of a hexadecimal address, a blank and a name", path);
  if (reader.skipped_count > 0)
    command_warn("%s: lines skipped, for want of an address and a name: %zu, the first at line %zu",
                 path, reader.skipped_count, reader.first_skipped_line);
  array_sort(symbols->all.items, symbols->all.count, sizeof(struct symbol), symbol_compare, NULL);
  return STATUS_OK;
}

/* The last one at or below the address, or NULL. */
static const struct symbol *symbol_below(const struct symbols *symbols, uint64_t address) {
  size_t low = 0, high = symbols->all.count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (symbols->all.items[middle].address <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low > 0 ? &symbols->all.items[low - 1] : NULL;
}

/* Addresses are those of the run if one lies in the location's mapping. Otherwise they are the main
 * program's at link time: a placeholder states that address, and the file offset is it under the
 * GNU linkers. */
static const struct symbol *symbol_of(const struct symbols *symbols, const struct profile *profile,
                                      const struct location *location, const char *placeholder) {
  uint64_t address = location->address;
  if (location->mapping != PROFILE_NO_MAPPING) {
    const struct mapping *mapping = &profile->mappings.items[location->mapping];
    const struct symbol *last = symbol_below(symbols, mapping->limit - 1);
    if (last == NULL || last->address < mapping->start) {
      if (mapping->path != profile->mappings.items[0].path)
        return NULL;
      const char *plus = strrchr(placeholder, '+');
      address = plus != NULL ? strtoull(plus + 1, NULL, 16)
                             : address - mapping->start + mapping->file_offset;
    } else if (last = symbol_below(symbols, address),
               last != NULL && last->address < mapping->start) {
      return NULL;
    }
  }
  const struct symbol *symbol = symbol_below(symbols, address);
  if (symbol == NULL || !symbol->is_code)
    return NULL;
  return symbol->size == 0 || address - symbol->address < symbol->size ? symbol : NULL;
}

static bool location_name(struct profile *profile, uint32_t location, struct text name) {
  const int raw = profile_add_text(profile, name.at, text_length(name));
  const int function =
      raw < 0 ? raw
              : demangle_add_function(profile, profile_string(profile, (string_id)raw), NULL, 0);
  return function >= 0 && profile_set_lines(profile, location,
                                            &(struct line){.function = (uint32_t)function}, 1) == 0;
}

static int locations_name(const char *path, const struct symbols *symbols,
                          struct profile *profile) {
  size_t wanted = 0, named = 0;
  for (uint32_t i = 0; i < profile->locations.count; i++) {
    const struct location *location = &profile->locations.items[i];
    const char *name = "";
    if (location->line_count > 0) {
      const uint32_t function = profile->lines.items[location->first_line].function;
      name = frame_function_name(profile, &profile->functions.items[function]);
    }
    if (location->address == 0 || (name[0] != '\0' && !symbolizer_is_placeholder(name)))
      continue;
    wanted++;
    const struct symbol *symbol = symbol_of(symbols, profile, location, name);
    if (symbol != NULL && !location_name(profile, i, symbol->name))
      return command_no_memory();
    named += symbol != NULL;
  }
  if (wanted > 0 && named == 0)
    command_warn("%s covers none of the addresses that lack a name", path);
  return STATUS_OK;
}

int symbols_file_apply(const char *path, struct profile *profile) {
  struct buffer bytes = {0};
  struct symbols symbols = {0};
  int status = bytes_read(path, &bytes);
  if (status == STATUS_OK)
    status = text_decode(path, &bytes);
  if (status == STATUS_OK)
    status = symbols_parse(path, &bytes, &symbols);
  if (status == STATUS_OK)
    status = locations_name(path, &symbols, profile);
  memory_free(symbols.all.items);
  buffer_free(&bytes);
  return status;
}
