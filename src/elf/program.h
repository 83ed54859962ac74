#ifndef CPUPROF_ELF_PROGRAM_H
#define CPUPROF_ELF_PROGRAM_H
/* Tells whether a program can load a library that was built for glibc. All of this is safe in a
 * vfork child, and keeps errno. */

#include <stdbool.h>

/* Returns a descriptor or a negative errno value. `folder` is as for openat. */
long program_open(int folder, const char *path);

/* Whether it is static, or has another libc or none. A script is judged by its interpreter. It
 * closes `fd`, and is false for a negative one. */
bool program_is_foreign(long fd);

/* The loader itself names no loader, yet it is no static program: it obeys LD_PRELOAD. */
bool program_is_glibcs_loader(const char *path);

#endif
