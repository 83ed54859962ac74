/* Finds the program to run, and anything that would keep the library from being preloaded. */
#ifndef CPUPROF_CLI_RECORD_PROGRAM_H
#define CPUPROF_CLI_RECORD_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

struct program {
  char path[PATH_MAX];
  bool is_elf;
  bool is_foreign;      /* it cannot load the library, but can be sampled from outside */
  const char *obstacle; /* a warning to print after the program's name, or NULL */
};

/* Searches PATH as a shell does. Returns 0, -ENOENT or -EACCES. A script has the obstacle of its
 * interpreter. */
int program_find(const char *name, struct program *program);

#endif
