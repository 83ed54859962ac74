#include "symbol/dwarf/line_table.h"

#include <stdlib.h>

static Dwarf_Line_Context context_read(const struct unit *unit) {
  Dwarf_Unsigned version;
  Dwarf_Small table_count;
  Dwarf_Line_Context context;
  int result = dwarf_srclines_b(unit->root, &version, &table_count, &context, NULL);
  return result == DW_DLV_OK ? context : NULL;
}

static void row_apply(Dwarf_Line row, struct queries covered) {
  for (size_t i = 0; i < covered.count; i++) {
    struct query *query = &covered.items[i];
    Dwarf_Unsigned file, line, column;
    if (query->has_position || dwarf_line_srcfileno(row, &file, NULL) != DW_DLV_OK ||
        dwarf_lineno(row, &line, NULL) != DW_DLV_OK ||
        dwarf_lineoff_b(row, &column, NULL) != DW_DLV_OK)
      continue;
    query->position = (struct position){file, line, column};
    query->has_position = true;
  }
}

/* Both versions of libdwarf also call a row an end if it begins an epilogue. */
static bool row_ends_sequence(Dwarf_Line row) {
  Dwarf_Bool end, prologue_end, epilogue_begin;
  Dwarf_Unsigned isa, discriminator;
  return dwarf_lineendsequence(row, &end, NULL) == DW_DLV_OK && end &&
         dwarf_prologue_end_etc(row, &prologue_end, &epilogue_begin, &isa, &discriminator, NULL) ==
             DW_DLV_OK &&
         !epilogue_begin;
}

static void rows_apply(Dwarf_Line_Context context, const struct unit *unit,
                       struct queries queries) {
  Dwarf_Line *rows;
  Dwarf_Signed count;
  if (!context || dwarf_srclines_from_linecontext(context, &rows, &count, NULL) != DW_DLV_OK)
    return;
  Dwarf_Addr previous = 0;
  bool ended = true, live = false;
  for (Dwarf_Signed i = 0; i < count; i++) {
    Dwarf_Addr address;
    if (dwarf_lineaddr(rows[i], &address, NULL) != DW_DLV_OK)
      return;
    if (ended)
      live = object_has_code_at(unit->object, address);
    else if (live && previous < address)
      row_apply(rows[i - 1], queries_within(queries, previous, address));
    ended = row_ends_sequence(rows[i]);
    previous = address;
  }
}

/* The old libdwarf begins each sequence of a DWARF 5 table in file 0 instead of file 1, and its
 * rows do not tell that from a real file 0, which clang uses. The programs of versions 4 and 5 are
 * alike, so it gets the table twice: with a version 4 header that lists no files, for the rows, and
 * cut off after its true header, for the files. `bytes` is the table, and is left as it was. */
static Dwarf_Line_Context context_read_in_two(const struct unit *unit, struct bytes bytes,
                                              struct queries queries) {
  enum { PARAMETER_BYTES = 5, TERMINATOR_BYTES = 3 };
  struct cursor cursor = cursor_at(bytes, 0);
  unsigned offset_size;
  cursor_extent(&cursor, &offset_size);
  uint64_t version_at = cursor.offset;
  cursor.offset += 4;
  uint64_t header_length = cursor_number(&cursor, offset_size);
  uint64_t parameters_at = cursor.offset;
  cursor.offset += PARAMETER_BYTES;
  uint64_t kept = PARAMETER_BYTES + cursor_number(&cursor, 1); /* with the opcodes' lengths */
  if (cursor.failed || header_length < kept + 2 || header_length > bytes.size - parameters_at)
    return NULL;

  uint64_t program_at = parameters_at + header_length;
  uint8_t *saved = malloc(program_at);
  if (!saved)
    return NULL;
  memcpy(saved, bytes.data, program_at);
  uint64_t longer = header_length + 2;
  bytes.data[version_at] = 4;
  memcpy(bytes.data + version_at + 2, &longer, offset_size);
  memcpy(bytes.data + parameters_at - 2, saved + parameters_at, kept);
  /* libdwarf takes the program to begin where the lists end, so a made-up folder name fills the
   * gap. */
  memset(bytes.data + parameters_at - 2 + kept, '.', longer - kept);
  memset(bytes.data + program_at - TERMINATOR_BYTES, 0, TERMINATOR_BYTES);
  Dwarf_Line_Context context = context_read(unit);
  rows_apply(context, unit, queries);
  if (context)
    dwarf_srclines_dealloc_b(context);
  memcpy(bytes.data, saved, program_at);

  uint64_t shorter = program_at - version_at;
  memcpy(bytes.data + version_at - offset_size, &shorter, offset_size);
  context = context_read(unit);
  memcpy(bytes.data, saved, version_at);
  free(saved);
  return context;
}

void line_table_read(struct line_table *table, const struct unit *unit, struct queries queries) {
  *table = (struct line_table){.build_folder = die_string(unit, unit->root, DW_AT_comp_dir)};
  struct attribute start;
  if (!die_attribute(unit->root, DW_AT_stmt_list, &start))
    return;
  struct cursor cursor = cursor_at(unit->library.sections[SECTION_LINE], start.value);
  unsigned offset_size;
  /* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): only the old libdwarf needs it */
  uint64_t end = cursor_extent(&cursor, &offset_size);
  table->from_zero = cursor_number(&cursor, 2) == 5;
  if (cursor.failed)
    return;
  if (LIBRARY_IS_OLD && table->from_zero) {
    struct bytes bytes = bytes_slice(cursor.bytes, start.value, end - start.value);
    table->context = context_read_in_two(unit, bytes, queries);
  } else {
    table->context = context_read(unit);
    rows_apply(table->context, unit, queries);
  }
}

void line_table_free(struct line_table *table) {
  if (table->context)
    dwarf_srclines_dealloc_b(table->context);
  *table = (struct line_table){0};
}

static const char *folder_name(const struct line_table *table, Dwarf_Unsigned folder) {
  if (!folder && !table->from_zero)
    return NULL;
  const char *name;
  int result = dwarf_srclines_include_dir_data(table->context, (Dwarf_Signed)folder, &name, NULL);
  return result == DW_DLV_OK ? name : NULL;
}

static void folder_append(struct buffer *path, const char *folder) {
  if (!folder || !*folder)
    return;
  buffer_puts(path, folder);
  if (folder[strlen(folder) - 1] != '/')
    buffer_putc(path, '/');
}

/* Joins the parts of the path here, since libdwarf would repeat a relative build folder. */
void line_table_path(const struct line_table *table, uint64_t file, struct buffer *path) {
  const char *name;
  Dwarf_Unsigned index, time, size;
  Dwarf_Form_Data16 *digest;
  if (!table->context ||
      dwarf_srclines_files_data_b(table->context, (Dwarf_Signed)file, &name, &index, &time, &size,
                                  &digest, NULL) != DW_DLV_OK ||
      !name)
    return;
  if (name[0] != '/') {
    const char *folder = folder_name(table, index);
    if (!folder || !*folder || (index && folder[0] != '/'))
      folder_append(path, table->build_folder);
    folder_append(path, folder);
  }
  buffer_puts(path, name);
}
