#include "symbol/dwarf/naming.h"

#include "base/buffer.h"
#include "symbol/demangle.h"
#include "symbol/dwarf/parents.h"

#include <inttypes.h>

enum {
  REFERENCES_MAX = 16, /* followed for one entry; damage can make a loop of them */
  OWNERS_MAX = 32,     /* named around one function */
};

static bool place_follow(struct place *place, struct attribute reference) {
  place->offset = reference.value;
  switch (reference.form) {
  case DW_FORM_GNU_ref_alt:
  case DW_FORM_ref_sup4:
  case DW_FORM_ref_sup8:
    place->catalog = place->catalog->shared;
    break;
  case DW_FORM_ref_addr:
    if (place->unit->skeleton)
      return false;
    break;
  default:
    return true;
  }
  place->unit = place->catalog ? catalog_find(place->catalog, reference.value) : NULL;
  if (place->unit)
    place->offset -= place->unit->header.start;
  return place->unit;
}

static bool place_open(struct place place, Dwarf_Die *die) {
  return dwarf_offdie_b(place.unit->library.debug, place.offset, true, die, NULL) == DW_DLV_OK;
}

struct description {
  Dwarf_Half tag;
  const char *name, *linkage_name;
  uint64_t line, column;
  bool is_external;
  struct place declaration; /* its unit is NULL if that was not reached */
};

/* Reads an entry, then its abstract origin and declaration, which hold the attributes that they
 * share with it. */
static struct description entry_describe(struct place place) {
  struct description found = {0};
  Dwarf_Die die;
  for (int i = 0; i < REFERENCES_MAX && place_open(place, &die); i++) {
    if (!found.tag)
      dwarf_tag(die, &found.tag, NULL);
    found.linkage_name = found.linkage_name
                             ?: die_string(place.unit, die, DW_AT_linkage_name)
                             ?: die_string(place.unit, die, DW_AT_MIPS_linkage_name);
    if (!found.linkage_name) {
      Dwarf_Bool is_external = false;
      dwarf_hasattr(die, DW_AT_external, &is_external, NULL);
      found.is_external |= is_external != 0;
      found.name = found.name ?: die_string(place.unit, die, DW_AT_name);
    }
    found.line = found.line ?: die_number(die, DW_AT_decl_line);
    found.column = found.column ?: die_number(die, DW_AT_decl_column);
    struct attribute reference;
    const bool more = !(found.linkage_name && found.line) &&
                      (die_attribute(die, DW_AT_abstract_origin, &reference) ||
                       die_attribute(die, DW_AT_specification, &reference));
    dwarf_dealloc_die(die);
    if (!more)
      found.declaration = place;
    if (!more || !place_follow(&place, reference))
      break;
  }
  return found;
}

/* The units that dwz makes state no language. In those of C, no function has an owner. */
static bool unit_may_be_cxx(const struct unit *unit) {
  enum { LANGUAGE_CXX_17 = 0x2a, LANGUAGE_CXX_20 = 0x2b, LANGUAGE_CXX_23 = 0x3a };
  const uint64_t language = die_number(unit->root, DW_AT_language);
  return language == 0 || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
         language == LANGUAGE_CXX_17 || language == LANGUAGE_CXX_20 || language == LANGUAGE_CXX_23;
}

/* The namespace, type or function that an entry is declared in. Its tag is 0 if there is none. */
static struct description owner_describe(const struct description *member) {
  struct place place = member->declaration;
  while (place.unit && (place.offset = parent_find(place.unit, place.offset))) {
    Dwarf_Die die;
    Dwarf_Half tag = 0;
    if (!place_open(place, &die))
      break;
    dwarf_tag(die, &tag, NULL);
    dwarf_dealloc_die(die);
    if (tag != DW_TAG_lexical_block && tag != DW_TAG_try_block && tag != DW_TAG_catch_block)
      return entry_describe(place);
  }
  return (struct description){0};
}

/* A linkage name tells all the owners of its function. An unnamed class may have one too. */
static bool is_named_whole(const struct description *entry) {
  return entry->linkage_name && entry->tag == DW_TAG_subprogram;
}

/* Spells an owner as the demangler would, except that a class without a name goes by its place in
 * the source: DWARF lacks the number that the mangled name has. */
static void owner_write(const struct description *owner, const struct description *member,
                        struct buffer *text) {
  static const char CALL[] = "operator()";
  struct buffer shown = {0};
  if (is_named_whole(owner) && demangle_signature(owner->linkage_name, &shown) >= 0)
    buffer_puts(text, (const char *)shown.data);
  else if (owner->name && owner->name[0] != '<')
    buffer_puts(text, owner->name);
  else if (owner->tag == DW_TAG_namespace)
    buffer_puts(text, "(anonymous namespace)");
  else
    buffer_printf(text, "{%s at %" PRIu64 ":%" PRIu64 "}",
                  member->name && (strncmp(member->name, CALL, strlen(CALL)) == 0 ||
                                   strstr(member->name, "<lambda>"))
                      ? "lambda"
                      : "unnamed type",
                  owner->line, owner->column);
  buffer_puts(text, "::");
  buffer_free(&shown);
}

static const char *name_qualify(const struct description *function, struct arena *arena) {
  struct description chain[1 + OWNERS_MAX] = {*function};
  size_t count = 1;
  while (count < COUNT_OF(chain) && !is_named_whole(&chain[count - 1]) &&
         (chain[count] = owner_describe(&chain[count - 1])).tag)
    count++;
  /* An external function of a namespace that has no linkage name is extern "C". */
  if (count == 1 || (function->is_external && chain[1].tag == DW_TAG_namespace))
    return function->name;
  struct buffer text = {0};
  while (--count)
    owner_write(&chain[count], &chain[count - 1], &text);
  buffer_puts(&text, function->name);
  const char *name = text.failed ? NULL : arena_copy_text(arena, (char *)text.data, text.size);
  buffer_free(&text);
  return name ?: function->name;
}

struct naming naming_of_function(struct place place, struct arena *arena) {
  const struct description function = entry_describe(place);
  struct naming naming = {function.linkage_name ?: function.name, function.line, function.column};
  if (!function.linkage_name && function.name && function.declaration.unit &&
      unit_may_be_cxx(function.declaration.unit))
    naming.name = name_qualify(&function, arena);
  return naming;
}
