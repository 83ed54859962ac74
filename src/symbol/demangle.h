/* Turns the linker's names for C++ and Rust functions into the ones that people read. */
#ifndef CPUPROF_SYMBOL_DEMANGLE_H
#define CPUPROF_SYMBOL_DEMANGLE_H

#include "base/buffer.h"
#include "profile/profile.h"

enum {
  DEMANGLE_RUST_MAX_BYTES = 4096,  /* a longer name stays mangled */
  DEMANGLE_CXX_MAX_BYTES = 1024,   /* likewise, not counting the parameters */
  DEMANGLE_SHOWN_MAX_BYTES = 4096, /* a demangled name is cut here, and ends in "..." */
};

/* Replaces the content of `shown` with a terminated name that has no parameter list, return type,
 * Rust hash or clone suffix such as `.isra.0`. What cannot be demangled only loses the suffix.
 * Calls no malloc, but a deeply nested name can take some 450 KiB of stack. Returns 0 or -ENOMEM.
 */
int demangle_name(const char *raw, struct buffer *shown);

/* Adds a function with the name demangled and `raw` as its system_name. `file` may be NULL. The
 * caller keeps `scratch` from one name to the next, which spares an allocation for each. Returns as
 * profile_add_function. */
int demangle_add_function(struct profile *profile, const char *raw, const char *file,
                          uint32_t start_line, struct buffer *scratch);

#endif
