/* Chooses among the formats, after the list of names that `pprof --raw` and jeprof put first. */
#include "format/legacy/readers.h"

#include "format/legacy/entries.h"

static const struct legacy_format *const TEXT_FORMATS[] = {
    &legacy_heap, &legacy_jemalloc, &legacy_contention, &legacy_counts, &legacy_threads};

static bool header_comes_next(const struct reader *reader, bool (*is_header)(struct text line)) {
  struct reader trial = *reader;
  struct text header;
  return entry_find_header(&trial, is_header, &header);
}

static const struct legacy_format *text_format_choose(const struct reader *reader) {
  for (size_t i = 0; i < COUNT_OF(TEXT_FORMATS); i++)
    if (header_comes_next(reader, TEXT_FORMATS[i]->is_header))
      return TEXT_FORMATS[i];
  return NULL;
}

static bool line_opens_names(struct text line) { return text_equals(line, "--- symbol"); }

/* Passes the section of names and the line, such as "--- heap", that announces the profile. The
 * names are kept if `addresses` is not NULL. */
static int names_read(struct reader *reader, struct addresses *addresses) {
  struct text line;
  (void)entry_find_header(reader, line_opens_names, &line);
  while (reader_next_content(reader, &line) && !text_starts_with(line, "---")) {
    const int result = addresses != NULL ? addresses_add_name(addresses, line) : 1;
    if (result < 0)
      return result;
    if (result == 0 && entry_find(line, "=") == NULL)
      reader_skip_line(reader);
  }
  struct reader ahead = *reader;
  if (reader_next_content(&ahead, &line) && text_take(&line, "--- ") &&
      entry_find(line, " ") == NULL && entry_find(line, ":") == NULL)
    *reader = ahead;
  return 0;
}

bool legacy_binary_recognize(struct reader *reader) {
  if (reader->size > 0 && reader->bytes[0] == '-' && header_comes_next(reader, line_opens_names))
    (void)names_read(reader, NULL);
  return legacy_cpu_recognize(reader);
}

static int binary_read_addresses(struct addresses *addresses) {
  struct reader *reader = addresses->reader;
  const int result = reader->bytes[0] == '-' ? names_read(reader, addresses) : 0;
  return result < 0 ? result : legacy_cpu_read(addresses);
}

int legacy_binary_read(struct reader *reader) {
  return addresses_run(reader, binary_read_addresses);
}

bool legacy_text_recognize(struct reader *reader) {
  return text_format_choose(reader) != NULL || header_comes_next(reader, line_opens_names);
}

static int text_read_addresses(struct addresses *addresses) {
  struct reader *reader = addresses->reader;
  int result = header_comes_next(reader, line_opens_names) ? names_read(reader, addresses) : 0;
  if (result >= 0)
    result = addresses_read_map(addresses);
  if (result < 0)
    return result;
  const struct legacy_format *format = text_format_choose(reader);
  if (format == NULL)
    return reader_fail(reader, "no profile comes between the names, if any, and the memory map");
  struct text header;
  (void)entry_find_header(reader, format->is_header, &header);
  return format->read(addresses, header);
}

int legacy_text_read(struct reader *reader) { return addresses_run(reader, text_read_addresses); }
