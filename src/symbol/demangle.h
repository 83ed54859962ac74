/* Turns the linker's names for C++ and Rust functions into the ones that people read. */
#ifndef CPUPROF_SYMBOL_DEMANGLE_H
#define CPUPROF_SYMBOL_DEMANGLE_H

#include "base/buffer.h"
#include "profile/profile.h"

enum {
  DEMANGLE_RAW_MAX_BYTES = 64 << 10, /* a longer name may stay mangled */
  DEMANGLE_SHOWN_MAX_BYTES = 4096,   /* in a longer result, "..." stands for what is left out */
};

/* Replaces the content of `shown` with a terminated name that has no parameter list, return type,
 * Rust hash or clone suffix such as `.isra.0`. What cannot be demangled only loses the suffix.
 * Calls no malloc, but a deeply nested name can take some 450 KiB of stack. Returns 0 or -ENOMEM.
 */
int demangle_name(const char *raw, struct buffer *shown);

/* The same with the parameters of a C++ function, and little need of the caller's stack. Returns 1,
 * or 0 for a name that is not C++, or -ENOMEM. */
int demangle_signature(const char *raw, struct buffer *shown);

/* Adds a function with the name demangled and `raw` as its system_name. `file` may be NULL. The
 * caller keeps `scratch` from one name to the next, which spares an allocation for each. Returns as
 * profile_add_function. */
int demangle_add_function(struct profile *profile, const char *raw, const char *file,
                          uint32_t start_line, struct buffer *scratch);

#endif
