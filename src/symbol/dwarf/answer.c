#include "symbol/dwarf/answer.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "symbol/dwarf/line_table.h"
#include "symbol/dwarf/ranges.h"
#include "symbol/dwarf/scopes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { UNITS_PER_RELEASE = 16 }; /* a release costs page faults on the tables that units share */

struct reader {
  struct object shared_file;
  struct catalog catalog, shared;
  struct split_files split;
  const struct search *search;
  size_t units_read;
};

static void reader_count_unit(struct reader *reader) {
  if (reader->units_read++ % UNITS_PER_RELEASE)
    return;
  object_release_pages(reader->catalog.object);
  object_release_pages(&reader->shared_file);
  object_release_pages(&reader->split.package);
}

struct placing {
  struct queries queries;
  uint64_t unit_offset;
  size_t unplaced;
};

/* Several units may describe one inline function. The linker keeps the first one's code. */
static void range_place(void *context, uint64_t start, uint64_t end) {
  struct placing *placing = context;
  struct queries covered = queries_within(placing->queries, start, end);
  for (size_t i = 0; i < covered.count; i++) {
    struct query *query = &covered.items[i];
    placing->unplaced -= query->unit_offset == QUERY_NO_UNIT;
    if (placing->unit_offset < query->unit_offset)
      query->unit_offset = placing->unit_offset;
  }
}

/* Finds the unit of each query, by .debug_aranges. clang writes none, so the root entry is read of
 * each unit that is not listed there. */
static int queries_place(struct reader *reader, struct queries queries) {
  struct object *object = reader->catalog.object;
  struct placing placing = {.queries = queries, .unplaced = queries.count};
  ARRAY(uint64_t) listed = {0};
  int result = -ENOMEM;
  for (struct arange_table table = {0}; arange_table_read(object, table.end, &table);) {
    placing.unit_offset = table.unit_offset;
    ranges_of_table(object, table, range_place, &placing);
    if (!ARRAY_PUSH(&listed, table.unit_offset))
      goto done;
  }
  array_sort_by_key(listed.items, listed.count, sizeof *listed.items);

  struct bytes info = object_section(object, SECTION_INFO);
  struct unit_header header = {0};
  while (placing.unplaced && unit_header_read(info, header.end, &header)) {
    reader_count_unit(reader);
    const size_t at =
        array_count_below(listed.items, listed.count, sizeof *listed.items, header.start);
    if ((header.type != DW_UT_compile && header.type != DW_UT_skeleton) ||
        (at < listed.count && listed.items[at] == header.start))
      continue;
    struct unit *unit = catalog_open(&reader->catalog, header.start);
    placing.unit_offset = header.start;
    if (unit)
      ranges_of_die(unit, unit->root, range_place, &placing);
    unit_close(unit);
  }
  result = 0;

done:
  memory_free(listed.items);
  return result;
}

/* Ends the field that began at `start`. */
static void field_end(struct buffer *text, size_t start) {
  utf8_make_tail_harmless(text, start);
  buffer_putc(text, '\t');
}

static void frame_write(struct buffer *text, const struct line_table *lines,
                        const struct scope *scope, const struct position *position) {
  size_t start = text->size;
  buffer_puts(text, scope->name ? scope->name : "");
  field_end(text, start);
  start = text->size;
  if (position)
    line_table_path(lines, position->file, text);
  field_end(text, start);
  buffer_printf(text, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", position ? position->line : 0,
                position ? position->column : 0, scope->start_line);
}

static void query_write(struct buffer *text, const struct line_table *lines,
                        const scope_list *scopes, const struct query *query) {
  static const struct scope NAMELESS = {0};
  if (!query->scope && !query->has_position)
    return;
  const struct scope *scope = query->scope ? &scopes->items[query->scope - 1] : &NAMELESS;
  size_t count = 1;
  for (size_t caller = scope->caller; caller; caller = scopes->items[caller - 1].caller)
    count++;
  buffer_printf(text, "%" PRIx64 " %zu\n", query->address, count);
  frame_write(text, lines, scope, query->has_position ? &query->position : NULL);
  for (; scope->caller; scope = &scopes->items[scope->caller - 1])
    frame_write(text, lines, &scopes->items[scope->caller - 1], &scope->call);
}

static int unit_answer(struct reader *reader, struct queries queries, FILE *out) {
  struct unit *unit = catalog_open(&reader->catalog, queries.items[0].unit_offset);
  if (!unit)
    return 0;
  struct line_table lines;
  line_table_read(&lines, unit, queries);
  struct unit *split = split_unit_open(&reader->split, unit, reader->search);
  scope_list scopes = {0};
  struct arena names = {0};
  scopes_find(&scopes, &names, &reader->catalog, split ? split : unit, queries);

  struct buffer text = {0};
  int result = 0;
  for (size_t i = 0; i < queries.count && !result; i++) {
    text.size = 0;
    query_write(&text, &lines, &scopes, &queries.items[i]);
    if (text.failed)
      result = -ENOMEM;
    else if (text.size && !fwrite(text.data, text.size, 1, out))
      result = -errno;
  }
  if (!result && fflush(out))
    result = -errno;

  buffer_free(&text);
  memory_free(scopes.items);
  arena_free(&names);
  unit_close(split);
  line_table_free(&lines);
  unit_close(unit);
  return result;
}

static int query_compare(const void *a, const void *b) {
  const struct query *left = a, *right = b;
  return COMPARE(left->unit_offset, right->unit_offset) ?: COMPARE(left->address, right->address);
}

/* Sorts the queries, and drops the repeats. */
static struct queries queries_sort(struct queries queries) {
  qsort(queries.items, queries.count, sizeof *queries.items, query_compare);
  size_t kept = 1;
  for (size_t i = 1; i < queries.count; i++)
    if (queries.items[i].address != queries.items[kept - 1].address)
      queries.items[kept++] = queries.items[i];
  return (struct queries){queries.items, kept};
}

int answers_write(struct object *object, const struct search *search, struct queries queries,
                  FILE *out) {
  if (!queries.count)
    return 0;
  struct reader reader = {.catalog.object = object, .search = search};
  reader.shared.object = &reader.shared_file;
  if (shared_file_open(&reader.shared_file, object, search))
    reader.catalog.shared = &reader.shared;

  queries = queries_sort(queries);
  int result = queries_place(&reader, queries);
  queries = queries_sort(queries);
  for (size_t first = 0, end = 0; !result && first < queries.count; first = end) {
    uint64_t offset = queries.items[first].unit_offset;
    while (end < queries.count && queries.items[end].unit_offset == offset)
      end++;
    if (offset != QUERY_NO_UNIT)
      result = unit_answer(&reader, (struct queries){queries.items + first, end - first}, out);
    reader_count_unit(&reader);
  }

  catalog_free(&reader.catalog);
  catalog_free(&reader.shared);
  object_close(&reader.shared_file);
  object_close(&reader.split.package);
  object_close(&reader.split.single);
  return result;
}
