/* The lists are decoded here because libdwarf's versions disagree on their base addresses, above
 * all in split units, and hide whether a base belongs to discarded code. */
#include "symbol/dwarf/ranges.h"

struct sink {
  const struct object *object;
  range_visitor *visit;
  void *context;
};

static void range_give(const struct sink *sink, uint64_t start, uint64_t end) {
  if (start < end && object_has_code_at(sink->object, start))
    sink->visit(sink->context, start, end);
}

/* A list's base address, and whether its code was discarded. Offsets from a discarded base must be
 * ignored, as they could reach into live code. */
struct base {
  uint64_t address;
  bool live;
};

static struct base base_at(const struct unit *unit, uint64_t address) {
  return (struct base){address, object_has_code_at(unit->object, address)};
}

static void list_read_v4(const struct unit *unit, uint64_t offset, const struct sink *sink) {
  if (unit->skeleton)
    offset += unit->skeleton->split_ranges_base;
  struct cursor cursor = cursor_at(object_section(unit->object, SECTION_RANGES), offset);
  struct base base = {unit->base_address, true};
  for (;;) {
    uint64_t start = cursor_number(&cursor, unit->header.address_size);
    uint64_t end = cursor_number(&cursor, unit->header.address_size);
    if (cursor.failed || (!start && !end))
      return;
    if (start == UINT64_MAX)
      base = base_at(unit, end);
    else if (base.live)
      range_give(sink, base.address + start, base.address + end);
  }
}

static uint64_t address_read(const struct unit *unit, struct cursor *cursor, bool indexed) {
  if (!indexed)
    return cursor_number(cursor, unit->header.address_size);
  uint64_t address;
  cursor->failed |= !unit_indexed_address(unit, cursor_uleb(cursor), &address);
  return address;
}

static void list_read_v5(const struct unit *unit, struct cursor cursor, const struct sink *sink) {
  struct base base = {unit->base_address, true};
  for (;;) {
    uint64_t kind = cursor_number(&cursor, 1), start, end;
    switch (kind) {
    case DW_RLE_base_address:
    case DW_RLE_base_addressx:
      base = base_at(unit, address_read(unit, &cursor, kind == DW_RLE_base_addressx));
      continue;
    case DW_RLE_offset_pair:
      start = base.address + cursor_uleb(&cursor);
      end = base.address + cursor_uleb(&cursor);
      if (!base.live)
        continue;
      break;
    case DW_RLE_start_end:
    case DW_RLE_startx_endx:
      start = address_read(unit, &cursor, kind == DW_RLE_startx_endx);
      end = address_read(unit, &cursor, kind == DW_RLE_startx_endx);
      break;
    case DW_RLE_start_length:
    case DW_RLE_startx_length:
      start = address_read(unit, &cursor, kind == DW_RLE_startx_length);
      end = start + cursor_uleb(&cursor);
      break;
    default:
      return;
    }
    if (!cursor.failed)
      range_give(sink, start, end);
  }
}

static struct cursor list_find_v5(const struct unit *unit, struct attribute list) {
  struct bytes lists = unit->skeleton ? unit->library.sections[SECTION_RNGLISTS]
                                      : object_section(unit->object, SECTION_RNGLISTS);
  if (list.form != DW_FORM_rnglistx)
    return cursor_at(lists, list.value);
  unsigned size = unit->header.offset_size;
  struct cursor cursor = cursor_at(lists, unit->rnglists_base + list.value * size);
  uint64_t offset = cursor_number(&cursor, size);
  cursor.offset = unit->rnglists_base + offset;
  return cursor;
}

void ranges_of_die(const struct unit *unit, Dwarf_Die die, range_visitor *visit, void *context) {
  const struct sink sink = {unit->object, visit, context};
  struct attribute low, high, list;
  uint64_t start, end;
  if (die_attribute(die, DW_AT_high_pc, &high)) {
    if (die_attribute(die, DW_AT_low_pc, &low) && attribute_address(unit, low, &start))
      range_give(&sink, start, attribute_address(unit, high, &end) ? end : start + high.value);
  } else if (die_attribute(die, DW_AT_ranges, &list)) {
    if (unit->header.version >= 5)
      list_read_v5(unit, list_find_v5(unit, list), &sink);
    else
      list_read_v4(unit, list.value, &sink);
  }
}

bool arange_table_read(struct object *object, uint64_t offset, struct arange_table *table) {
  struct cursor cursor = cursor_at(object_section(object, SECTION_ARANGES), offset);
  unsigned offset_size;
  table->end = cursor_extent(&cursor, &offset_size);
  uint64_t version = cursor_number(&cursor, 2);
  table->unit_offset = cursor_number(&cursor, offset_size);
  table->address_size = (unsigned)cursor_number(&cursor, 1);
  uint64_t segment_size = cursor_number(&cursor, 1);
  if (cursor.failed || version != 2 || !table->address_size || segment_size)
    return false;
  uint64_t pair_size = 2 * table->address_size;
  uint64_t header_size = (cursor.offset - offset + pair_size - 1) / pair_size * pair_size;
  table->pairs = cursor_at(bytes_slice(cursor.bytes, 0, table->end), offset + header_size);
  return true;
}

void ranges_of_table(const struct object *object, struct arange_table table, range_visitor *visit,
                     void *context) {
  const struct sink sink = {object, visit, context};
  /* A pair of zeros need not be the end: discarded code leaves those too. */
  while (!table.pairs.failed) {
    uint64_t start = cursor_number(&table.pairs, table.address_size);
    range_give(&sink, start, start + cursor_number(&table.pairs, table.address_size));
  }
}
