#include "symbol/dwarf/parents.h"

enum { DEPTH_MAX = 1000 };

static bool entry_add(struct outline *outline, Dwarf_Die die) {
  Dwarf_Off offset;
  return outline->entries.count < UINT32_MAX && dwarf_dieoffset(die, &offset, NULL) == DW_DLV_OK &&
         ARRAY_PUSH(&outline->entries, (struct outline_entry){.offset = offset});
}

static void children_list(const struct unit *unit, size_t index) {
  struct outline *outline = unit->outline;
  const size_t first = outline->entries.count;
  Dwarf_Die parent, die = NULL;
  if (dwarf_offdie_b(unit->library.debug, outline->entries.items[index].offset, true, &parent,
                     NULL) == DW_DLV_OK) {
    if (dwarf_child(parent, &die, NULL) != DW_DLV_OK)
      die = NULL;
    dwarf_dealloc_die(parent);
  }
  for (Dwarf_Die next; die; die = next) {
    if (!entry_add(outline, die) ||
        dwarf_siblingof_b(unit->library.debug, die, true, &next, NULL) != DW_DLV_OK)
      next = NULL;
    dwarf_dealloc_die(die);
  }
  outline->entries.items[index].first_child = (uint32_t)first;
  outline->entries.items[index].child_count = (uint32_t)(outline->entries.count - first);
}

Dwarf_Off parent_find(const struct unit *unit, Dwarf_Off offset) {
  struct outline *outline = unit->outline;
  if (!outline->entries.count && !entry_add(outline, unit->root))
    return 0;
  for (size_t index = 0, depth = 0; depth < DEPTH_MAX; depth++) {
    if (!outline->entries.items[index].first_child)
      children_list(unit, index);
    const struct outline_entry parent = outline->entries.items[index];
    const struct outline_entry *children = outline->entries.items + parent.first_child;
    const size_t passed = array_count_up_to(children, parent.child_count, sizeof parent, offset);
    if (!passed)
      break;
    if (children[passed - 1].offset == offset)
      return index ? parent.offset : 0;
    index = parent.first_child + passed - 1;
  }
  return 0;
}
