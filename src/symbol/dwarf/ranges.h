/* The addresses that an entry or a unit covers, without code that the linker discarded. */
#ifndef CPUPROF_SYMBOL_DWARF_RANGES_H
#define CPUPROF_SYMBOL_DWARF_RANGES_H

#include "symbol/dwarf/unit.h"

/* `end` is past the last byte. */
typedef void range_visitor(void *context, uint64_t start, uint64_t end);

void ranges_of_die(const struct unit *unit, Dwarf_Die die, range_visitor *visit, void *context);

/* The table of .debug_aranges that describes one unit. */
struct arange_table {
  uint64_t unit_offset, end;
  unsigned address_size;
  struct cursor pairs;
};

/* False if no whole table begins at `offset`. The next one begins at table->end. */
bool arange_table_read(struct object *object, uint64_t offset, struct arange_table *table);
void ranges_of_table(const struct object *object, struct arange_table table, range_visitor *visit,
                     void *context);

#endif
