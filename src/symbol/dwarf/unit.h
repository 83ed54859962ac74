/* One compilation unit, and the values of its entries' attributes.
 *
 * libdwarf is shown each unit as if it were alone in its file. Shown the whole, it reads every unit
 * before the one asked for, and keeps them all. So whatever leads out of a unit (to another, to
 * dwz's shared file, from a split unit to its skeleton) is followed by us. */
#ifndef CPUPROF_SYMBOL_DWARF_UNIT_H
#define CPUPROF_SYMBOL_DWARF_UNIT_H

#include "base/array.h"
#include "symbol/dwarf/library.h"

struct unit_header {
  uint64_t start, end; /* in .debug_info */
  uint64_t split_id;
  unsigned version, type, offset_size, address_size;
};

struct outline_entry {
  uint64_t offset;                   /* first, as the key of searches */
  uint32_t first_child, child_count; /* both are 0 until the children are listed */
};

/* The entries that parents.c has listed so far. The root comes first, and the children of an entry
 * are adjacent. */
struct outline {
  ARRAY(struct outline_entry) entries;
};

struct unit {
  struct library library;
  struct unit_header header;
  Dwarf_Die root;
  struct object *object;
  struct object *shared;       /* dwz's file, or NULL */
  const struct unit *skeleton; /* NULL unless this is a split unit */
  uint64_t base_address, addresses_base, strings_base, rnglists_base;
  uint64_t split_ranges_base; /* of a DWARF 4 skeleton, for its split unit */
  struct outline *outline;
};

/* False if no whole unit begins at `offset`. */
bool unit_header_read(struct bytes info, uint64_t offset, struct unit_header *header);

/* Both return NULL for a unit that cannot be read. What they are given must outlast the unit. */
struct unit *unit_open(struct object *object, struct object *shared, uint64_t offset);
struct unit *unit_open_split(const struct unit *skeleton,
                             const struct bytes sections[SECTION_COUNT], uint64_t offset);
void unit_close(struct unit *unit);

/* An entry of the unit's part of .debug_addr. */
bool unit_indexed_address(const struct unit *unit, uint64_t index, uint64_t *address);

struct attribute {
  Dwarf_Half form;
  uint64_t value; /* as stored: a constant, an address, an index or an offset */
};

/* Those below give false, NULL or 0 for an attribute that is missing or damaged. */
bool die_attribute(Dwarf_Die die, Dwarf_Half name, struct attribute *attribute);
uint64_t die_number(Dwarf_Die die, Dwarf_Half name);

/* The text lies in a section, so it outlasts the unit. */
const char *die_string(const struct unit *unit, Dwarf_Die die, Dwarf_Half name);

/* Also false if the attribute is not of an address's form. */
bool attribute_address(const struct unit *unit, struct attribute attribute, uint64_t *address);

#endif
