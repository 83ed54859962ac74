#include "symbol/dwarf/scopes.h"

#include "symbol/dwarf/naming.h"
#include "symbol/dwarf/ranges.h"
#include "symbol/dwarf/sibling.h"

struct walk {
  scope_list *scopes;
  struct arena *names;
  struct catalog *catalog;
  const struct unit *unit;
  struct queries queries;
  size_t homeless; /* queries that are in no function yet */
  bool nests;      /* functions may be defined inside functions and types */
};

struct claim {
  struct queries queries;
  size_t from, to, count;
};

static void range_claim(void *context, uint64_t start, uint64_t end) {
  struct claim *claim = context;
  struct queries covered = queries_within(claim->queries, start, end);
  for (size_t i = 0; i < covered.count; i++) {
    if (covered.items[i].scope == claim->from) {
      covered.items[i].scope = claim->to;
      claim->count++;
    }
  }
}

/* Moves the caller's queries that `die` covers to a new scope. Returns that, or 0 if none moved. */
static size_t scope_enter(struct walk *walk, Dwarf_Die die, size_t caller) {
  struct place place = {walk->catalog, walk->unit, 0};
  if (!ARRAY_RESERVE(walk->scopes, 1) || dwarf_dieoffset(die, &place.offset, NULL) != DW_DLV_OK)
    return 0;
  struct claim claim = {walk->queries, caller, walk->scopes->count + 1, 0};
  ranges_of_die(walk->unit, die, range_claim, &claim);
  if (!claim.count)
    return 0;
  struct scope *scope = &walk->scopes->items[walk->scopes->count++];
  const struct naming naming = naming_of_function(place, walk->names);
  *scope = (struct scope){.caller = caller, .name = naming.name, .start_line = naming.line};
  if (caller)
    scope->call =
        (struct position){die_number(die, DW_AT_call_file), die_number(die, DW_AT_call_line),
                          die_number(die, DW_AT_call_column)};
  else
    walk->homeless -= claim.count;
  /* gcc splits a function in two, and may then inline the second part into the first. It places
   * that call, which is in no source, at the function's own name. */
  const struct scope *outer = caller ? &walk->scopes->items[caller - 1] : NULL;
  if (outer && outer->name && naming.name && strcmp(outer->name, naming.name) == 0 &&
      naming.column && scope->call.line == naming.line && scope->call.column == naming.column &&
      outer->start_line == naming.line)
    *scope = *outer;
  return claim.to;
}

/* Whether the children of `die` matter. Sets *scope to the one that they lie in. */
static bool die_visit(struct walk *walk, Dwarf_Die die, size_t *scope) {
  Dwarf_Half tag;
  if (dwarf_tag(die, &tag, NULL) != DW_DLV_OK)
    return false;
  switch (tag) {
  case DW_TAG_subprogram:
    *scope = scope_enter(walk, die, 0);
    return *scope || walk->nests;
  case DW_TAG_inlined_subroutine:
    *scope = *scope ? scope_enter(walk, die, *scope) : 0;
    return *scope;
  case DW_TAG_lexical_block:
  case DW_TAG_try_block:
  case DW_TAG_catch_block:
  case DW_TAG_namespace:
  case DW_TAG_module:
  case DW_TAG_class_type:
  case DW_TAG_structure_type:
  case DW_TAG_union_type:
  case DW_TAG_enumeration_type:
    return true;
  default:
    return false;
  }
}

/* Returns the offset just past the children if that is wanted and known, and otherwise 0. */
static Dwarf_Off children_walk(struct walk *walk, Dwarf_Die parent, size_t scope, int depth) {
  Dwarf_Die die;
  Dwarf_Half tag = 0;
  Dwarf_Off end = 0;
  if (depth > SCOPES_DEPTH_MAX || dwarf_child(parent, &die, NULL) != DW_DLV_OK)
    return 0;
  const bool wants_end = dwarf_tag(parent, &tag, NULL) == DW_DLV_OK && tag == DW_TAG_namespace;
  for (bool more = true; more;) {
    size_t inner = scope;
    end = die_visit(walk, die, &inner) ? children_walk(walk, die, inner, depth + 1) : 0;
    Dwarf_Die next = NULL;
    const bool is_done = !scope && !walk->homeless;
    more = !is_done && sibling_next(walk->unit, die, end, &next);
    if (is_done || !wants_end)
      end = 0;
    else if (!more && end == 0)
      end = sibling_end_of(walk->unit, die);
    dwarf_dealloc_die(die);
    die = next;
  }
  return end != 0 ? end + 1 : 0;
}

void scopes_find(scope_list *scopes, struct arena *names, struct catalog *catalog,
                 const struct unit *unit, struct queries queries) {
  /* rustc calls itself clang too. */
  const char *producer = die_string(unit, unit->root, DW_AT_producer);
  struct walk walk = {.scopes = scopes,
                      .names = names,
                      .catalog = catalog,
                      .unit = unit,
                      .queries = queries,
                      .homeless = queries.count,
                      .nests = !producer || !strstr(producer, "clang")};
  children_walk(&walk, unit->root, 0, 0);
}
