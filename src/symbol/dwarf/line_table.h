/* A unit's line table: the positions of addresses, and the paths of files. */
#ifndef CPUPROF_SYMBOL_DWARF_LINE_TABLE_H
#define CPUPROF_SYMBOL_DWARF_LINE_TABLE_H

#include "symbol/dwarf/query.h"
#include "symbol/dwarf/unit.h"

/* Zero is empty. */
struct line_table {
  Dwarf_Line_Context context;
  const char *build_folder;
  bool from_zero; /* DWARF 5 lists the build folder as folder 0 */
};

/* Gives each query its position. A table that cannot be read is empty. */
void line_table_read(struct line_table *table, const struct unit *unit, struct queries queries);
void line_table_free(struct line_table *table);

/* Appends a file's path, or nothing if there is no such file. */
void line_table_path(const struct line_table *table, uint64_t file, struct buffer *path);

#endif
