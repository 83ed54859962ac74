#include "symbol/dwarf/sibling.h"

/* -1 for a form whose size varies. */
static int form_size(const struct unit *unit, Dwarf_Half form) {
  switch (form) {
  case DW_FORM_flag_present:
    return 0;
  case DW_FORM_data1:
  case DW_FORM_flag:
  case DW_FORM_strx1:
    return 1;
  case DW_FORM_data2:
  case DW_FORM_strx2:
    return 2;
  case DW_FORM_data4:
  case DW_FORM_ref4:
    return 4;
  case DW_FORM_strp:
  case DW_FORM_sec_offset:
    return (int)unit->header.offset_size;
  default:
    return -1;
  }
}

static Dwarf_Off end_of_attributes(const struct unit *unit, Dwarf_Die die) {
  Dwarf_Attribute *attributes;
  Dwarf_Signed count;
  Dwarf_Half form;
  Dwarf_Off offset = 0;
  if (dwarf_attrlist(die, &attributes, &count, NULL) != DW_DLV_OK)
    return 0;
  const bool is_known = count > 0 &&
                        dwarf_whatform_direct(attributes[count - 1], &form, NULL) == DW_DLV_OK &&
                        form_size(unit, form) >= 0 &&
                        dwarf_attr_offset(die, attributes[count - 1], &offset, NULL) == DW_DLV_OK;
  for (Dwarf_Signed i = 0; i < count; i++)
    dwarf_dealloc_attribute(attributes[i]);
  dwarf_dealloc(unit->library.debug, attributes, DW_DLA_LIST);
  return is_known ? offset + (Dwarf_Off)form_size(unit, form) : 0;
}

/* Finds the end of an entry by descending through its last children. Each list of children on the
 * way adds one zero byte. */
Dwarf_Off sibling_end_of(const struct unit *unit, Dwarf_Die die) {
  enum { MOST_LEVELS = 4 };
  Dwarf_Die last = die;
  Dwarf_Off levels = 0;
  Dwarf_Half has_children = 0;
  for (Dwarf_Die next;
       dwarf_die_abbrev_children_flag(last, &has_children) == DW_DLV_OK && has_children &&
       levels < MOST_LEVELS && dwarf_child(last, &next, NULL) == DW_DLV_OK;
       levels++) {
    do {
      if (last != die)
        dwarf_dealloc_die(last);
      last = next;
    } while (sibling_next(unit, last, 0, &next));
  }
  const Dwarf_Off end = has_children ? 0 : end_of_attributes(unit, last);
  if (last != die)
    dwarf_dealloc_die(last);
  return end != 0 ? end + levels : 0;
}

bool sibling_next(const struct unit *unit, Dwarf_Die die, Dwarf_Off end, Dwarf_Die *next) {
  const struct bytes info = unit->library.sections[SECTION_INFO];
  if (end == 0 || end >= info.size)
    return dwarf_siblingof_b(unit->library.debug, die, true, next, NULL) == DW_DLV_OK;
  return info.data[end] != 0 &&
         dwarf_offdie_b(unit->library.debug, end, true, next, NULL) == DW_DLV_OK;
}
