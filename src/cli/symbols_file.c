/* Names addresses from a text of `address name` lines, such as nm prints. */
#include "cli/input.h"

#include "base/memory.h"
#include "format/encoding.h"
#include "format/load.h"
#include "format/symbol_list.h"
#include "symbol/demangle.h"
#include "symbol/symbolizer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int bytes_read(const char *path, struct buffer *bytes) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return command_fail("cannot read %s: %s", path, strerror(errno));
  const int result = load_read_all(fd, LOAD_MAX_MB, bytes);
  close(fd);
  if (result == -EFBIG)
    return command_fail("cannot read %s: it is over the limit of %d MB", path, LOAD_MAX_MB);
  if (result == -ENOMEM)
    return command_no_memory();
  return result < 0 ? command_fail("cannot read %s: %s", path, strerror(-result)) : STATUS_OK;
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

static int symbols_parse(const char *path, const struct buffer *bytes,
                         struct symbol_list *symbols) {
  struct reader reader = {.bytes = bytes->data, .size = bytes->size};
  if (!symbol_list_read(symbols, &reader))
    return command_no_memory();
  if (symbols->all.count == 0)
    return command_fail("%s has no line of a hexadecimal address, a blank and a name", path);
  if (reader.skipped_count > 0)
    command_warn("%s: lines skipped, for want of an address and a name: %zu, the first at line %zu",
                 path, reader.skipped_count, reader.first_skipped_line);
  return STATUS_OK;
}

/* Finds the listed symbol for a location. If any listed address lies in the location's mapping, the
 * list is taken to hold the addresses of the run. Otherwise it holds the main program's link-time
 * addresses. A placeholder name states the location's link-time address, and under the GNU linkers
 * the file offset equals it. */
static const struct listed_symbol *symbol_of(const struct symbol_list *symbols,
                                             const struct profile *profile,
                                             const struct location *location,
                                             const char *placeholder) {
  uint64_t address = location->address;
  if (location->mapping != PROFILE_NO_MAPPING) {
    const struct mapping *mapping = &profile->mappings.items[location->mapping];
    const struct listed_symbol *last = symbol_list_below(symbols, mapping->limit - 1);
    if (last == NULL || last->address < mapping->start) {
      if (mapping->path != profile->mappings.items[0].path)
        return NULL;
      const char *plus = strrchr(placeholder, '+');
      address = plus != NULL ? strtoull(plus + 1, NULL, 16)
                             : address - mapping->start + mapping->file_offset;
    } else if (last = symbol_list_below(symbols, address),
               last != NULL && last->address < mapping->start) {
      return NULL;
    }
  }
  const struct listed_symbol *symbol = symbol_list_below(symbols, address);
  if (symbol == NULL || !symbol->is_code)
    return NULL;
  return symbol->size == 0 || address - symbol->address < symbol->size ? symbol : NULL;
}

static bool location_name(struct profile *profile, uint32_t location, struct text name) {
  const int raw = profile_add_text(profile, name.at, text_length(name));
  struct buffer scratch = {0};
  const int function = raw < 0
                           ? raw
                           : demangle_add_function(profile, profile_string(profile, (string_id)raw),
                                                   NULL, 0, &scratch);
  buffer_free(&scratch);
  return function >= 0 && profile_set_lines(profile, location,
                                            &(struct line){.function = (uint32_t)function}, 1) == 0;
}

static int locations_name(const char *path, const struct symbol_list *symbols,
                          struct profile *profile) {
  size_t wanted = 0, named = 0;
  for (uint32_t i = 0; i < profile->locations.count; i++) {
    const struct location *location = &profile->locations.items[i];
    const char *name = location->line_count > 0
                           ? profile_function_name(profile, profile_function(profile, location, 0))
                           : "";
    if (location->address == 0 || (name[0] != '\0' && !symbolizer_is_placeholder(name)))
      continue;
    wanted++;
    const struct listed_symbol *symbol = symbol_of(symbols, profile, location, name);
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
  struct symbol_list symbols = {0};
  int status = bytes_read(path, &bytes) ?: text_decode(path, &bytes);
  if (status == STATUS_OK)
    status = symbols_parse(path, &bytes, &symbols) ?: locations_name(path, &symbols, profile);
  memory_free(symbols.all.items);
  buffer_free(&bytes);
  return status;
}
