/* Finds the files that hold the rest of a program's DWARF: dwz's shared file, and the .dwo files or
 * the .dwp package of split DWARF. One whose id differs is never used. */
#ifndef CPUPROF_SYMBOL_DWARF_COMPANIONS_H
#define CPUPROF_SYMBOL_DWARF_COMPANIONS_H

#include "symbol/dwarf/unit.h"

struct search {
  const char *debug_path, *binary_path;
  char *const *folders; /* the user's; ends with NULL */
};

/* False if `object` names no shared file, or that cannot be found. */
bool shared_file_open(struct object *shared, struct object *object, const struct search *search);

/* Zero is empty. Close both objects when done. */
struct split_files {
  struct object package, single;
};

/* The split unit of a skeleton, or NULL. Close it before the next call. */
struct unit *split_unit_open(struct split_files *files, const struct unit *skeleton,
                             const struct search *search);

#endif
