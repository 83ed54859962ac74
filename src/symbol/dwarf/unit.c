#include "symbol/dwarf/unit.h"

#include "base/memory.h"

#include <stdlib.h>

bool unit_header_read(struct bytes info, uint64_t offset, struct unit_header *header) {
  struct cursor cursor = cursor_at(info, offset);
  *header = (struct unit_header){.start = offset, .type = DW_UT_compile};
  header->end = cursor_extent(&cursor, &header->offset_size);
  header->version = (unsigned)cursor_number(&cursor, 2);
  if (header->version >= 5)
    header->type = (unsigned)cursor_number(&cursor, 1);
  else
    cursor.offset += header->offset_size;
  header->address_size = (unsigned)cursor_number(&cursor, 1);
  if (header->type == DW_UT_skeleton || header->type == DW_UT_split_compile) {
    cursor.offset += header->offset_size;
    header->split_id = cursor_number(&cursor, 8);
  }
  return !cursor.failed;
}

static void bases_read(struct unit *unit) {
  Dwarf_Die root = unit->root;
  if (unit->header.version < 5)
    unit->header.split_id = die_number(root, DW_AT_GNU_dwo_id);
  if (unit->skeleton) {
    /* A split unit's tables begin right after their headers. */
    unsigned length_size = unit->header.offset_size == 8 ? 12 : 4;
    unit->strings_base = unit->header.version >= 5 ? length_size + 4 : 0;
    unit->rnglists_base = length_size + 8;
    unit->addresses_base = unit->skeleton->addresses_base;
    unit->base_address = unit->skeleton->base_address;
    return;
  }
  unit->strings_base = die_number(root, DW_AT_str_offsets_base);
  unit->rnglists_base = die_number(root, DW_AT_rnglists_base);
  unit->split_ranges_base = die_number(root, DW_AT_GNU_ranges_base);
  unit->addresses_base = die_number(root, DW_AT_addr_base) | die_number(root, DW_AT_GNU_addr_base);
  struct attribute low;
  if (die_attribute(root, DW_AT_low_pc, &low))
    attribute_address(unit, low, &unit->base_address);
}

static bool root_read(Dwarf_Debug debug, Dwarf_Die *root) {
  Dwarf_Unsigned next;
  return dwarf_next_cu_header_d(debug, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &next,
                                NULL, NULL) == DW_DLV_OK &&
         dwarf_siblingof_b(debug, NULL, true, root, NULL) == DW_DLV_OK;
}

/* Takes over `unit`, whose sections are still whole. */
static struct unit *unit_start(struct unit *unit, uint64_t offset) {
  struct library *library = &unit->library;
  struct bytes *info = &library->sections[SECTION_INFO];
  unit->outline = calloc(1, sizeof *unit->outline);
  if (!unit->outline || !unit_header_read(*info, offset, &unit->header))
    goto failed;
  *info = bytes_slice(*info, offset, unit->header.end - offset);
  if (!library_open(library) || !root_read(library->debug, &unit->root))
    goto failed;
  bases_read(unit);
  return unit;

failed:
  unit_close(unit);
  return NULL;
}

struct unit *unit_open(struct object *object, struct object *shared, uint64_t offset) {
  struct unit *unit = calloc(1, sizeof *unit);
  if (!unit)
    return NULL;
  unit->object = object;
  unit->shared = shared;
  for (enum section section = SECTION_INFO; section <= SECTION_ADDR; section++)
    unit->library.sections[section] = object_section(object, section);
  return unit_start(unit, offset);
}

struct unit *unit_open_split(const struct unit *skeleton,
                             const struct bytes sections[SECTION_COUNT], uint64_t offset) {
  struct unit *unit = calloc(1, sizeof *unit);
  if (!unit)
    return NULL;
  unit->object = skeleton->object;
  unit->skeleton = skeleton;
  unit->library.split = true;
  memcpy(unit->library.sections, sections, sizeof unit->library.sections);
  return unit_start(unit, offset);
}

void unit_close(struct unit *unit) {
  if (!unit)
    return;
  if (unit->root)
    dwarf_dealloc_die(unit->root);
  library_close(&unit->library);
  if (unit->outline)
    memory_free(unit->outline->entries.items);
  free(unit->outline);
  free(unit);
}

bool unit_indexed_address(const struct unit *unit, uint64_t index, uint64_t *address) {
  unsigned size = unit->header.address_size;
  struct cursor cursor =
      cursor_at(object_section(unit->object, SECTION_ADDR), unit->addresses_base + index * size);
  *address = cursor_number(&cursor, size);
  return !cursor.failed;
}

static bool form_is_address_index(Dwarf_Half form) {
  return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
         (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static bool form_is_string_index(Dwarf_Half form) {
  return form == DW_FORM_strx || form == DW_FORM_GNU_str_index ||
         (form >= DW_FORM_strx1 && form <= DW_FORM_strx4);
}

static int value_read(Dwarf_Attribute handle, Dwarf_Half form, Dwarf_Unsigned *value) {
  if (form_is_address_index(form))
    return dwarf_get_debug_addr_index(handle, value, NULL);
  if (form_is_string_index(form))
    return dwarf_get_debug_str_index(handle, value, NULL);
  switch (form) {
  case DW_FORM_addr:
    return dwarf_formaddr(handle, value, NULL);
  case DW_FORM_sdata:
  case DW_FORM_implicit_const:
    return dwarf_formsdata(handle, (Dwarf_Signed *)value, NULL);
  case DW_FORM_data1:
  case DW_FORM_data2:
  case DW_FORM_data4:
  case DW_FORM_data8:
  case DW_FORM_udata:
  case DW_FORM_rnglistx:
    return dwarf_formudata(handle, value, NULL);
  case DW_FORM_string:
  case DW_FORM_strp:
  case DW_FORM_line_strp:
    return DW_DLV_OK; /* die_string leaves these to libdwarf */
  default:
    return dwarf_global_formref(handle, value, NULL);
  }
}

static bool attribute_read(Dwarf_Attribute handle, struct attribute *attribute) {
  Dwarf_Unsigned value = 0;
  bool read = dwarf_whatform(handle, &attribute->form, NULL) == DW_DLV_OK &&
              value_read(handle, attribute->form, &value) == DW_DLV_OK;
  attribute->value = value;
  return read;
}

bool die_attribute(Dwarf_Die die, Dwarf_Half name, struct attribute *attribute) {
  Dwarf_Attribute handle;
  if (dwarf_attr(die, name, &handle, NULL) != DW_DLV_OK)
    return false;
  bool read = attribute_read(handle, attribute);
  dwarf_dealloc_attribute(handle);
  return read;
}

uint64_t die_number(Dwarf_Die die, Dwarf_Half name) {
  struct attribute attribute;
  return die_attribute(die, name, &attribute) ? attribute.value : 0;
}

static const char *string_read(const struct unit *unit, Dwarf_Attribute handle) {
  struct attribute attribute;
  if (!attribute_read(handle, &attribute))
    return NULL;
  if (attribute.form == DW_FORM_GNU_strp_alt || attribute.form == DW_FORM_strp_sup)
    return unit->shared ? bytes_string(object_section(unit->shared, SECTION_STR), attribute.value)
                        : NULL;
  if (form_is_string_index(attribute.form)) {
    const struct bytes *sections = unit->library.sections;
    unsigned size = unit->header.offset_size;
    struct cursor cursor =
        cursor_at(sections[SECTION_STR_OFFSETS], unit->strings_base + attribute.value * size);
    uint64_t offset = cursor_number(&cursor, size);
    return cursor.failed ? NULL : bytes_string(sections[SECTION_STR], offset);
  }
  char *text;
  return dwarf_formstring(handle, &text, NULL) == DW_DLV_OK ? text : NULL;
}

const char *die_string(const struct unit *unit, Dwarf_Die die, Dwarf_Half name) {
  Dwarf_Attribute handle;
  if (dwarf_attr(die, name, &handle, NULL) != DW_DLV_OK)
    return NULL;
  const char *text = string_read(unit, handle);
  dwarf_dealloc_attribute(handle);
  return text;
}

bool attribute_address(const struct unit *unit, struct attribute attribute, uint64_t *address) {
  if (form_is_address_index(attribute.form))
    return unit_indexed_address(unit, attribute.value, address);
  *address = attribute.value;
  return attribute.form == DW_FORM_addr;
}
