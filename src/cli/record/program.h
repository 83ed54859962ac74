/* Finds the program to record, and what would keep the library out of it. */
#ifndef CPUPROF_CLI_RECORD_PROGRAM_H
#define CPUPROF_CLI_RECORD_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

struct program {
  char path[PATH_MAX];
  bool is_elf;
  const char *obstacle; /* completes "NAME ...", with what to do; NULL if none is seen */
};

/* Searches PATH as a shell does. Returns 0, -ENOENT or -EACCES. A script has the obstacle of its
 * interpreter. */
int program_find(const char *name, struct program *program);

#endif
