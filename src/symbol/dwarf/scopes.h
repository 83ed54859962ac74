/* The functions and inlined calls of a unit that hold the addresses asked about. */
#ifndef CPUPROF_SYMBOL_DWARF_SCOPES_H
#define CPUPROF_SYMBOL_DWARF_SCOPES_H

#include "base/arena.h"
#include "symbol/dwarf/catalog.h"
#include "symbol/dwarf/query.h"

enum { SCOPES_DEPTH_MAX = 1000 }; /* entries nested deeper are passed over */

struct scope {
  size_t caller;        /* 0 for a real function */
  struct position call; /* in the caller */
  const char *name;     /* may be NULL */
  uint64_t start_line;
};

/* Scope n is items[n - 1]. Release with memory_free(scopes.items). */
typedef ARRAY(struct scope) scope_list;

/* Gives each query its scope. Names that have to be put together go into `names`. */
void scopes_find(scope_list *scopes, struct arena *names, struct catalog *catalog,
                 const struct unit *unit, struct queries queries);

#endif
