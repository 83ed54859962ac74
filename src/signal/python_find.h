/* Recognizes CPython in a loaded module, by its exported symbols or else by its runtime's section.
 */
#ifndef CPUPROF_SIGNAL_PYTHON_FIND_H
#define CPUPROF_SIGNAL_PYTHON_FIND_H

#include "signal/python_layout.h"
#include "signal/python_memory.h"

/* A module with less code than this cannot hold the interpreter. */
enum { PYTHON_LEAST_CODE_BYTES = 1 << 20 };

/* Begins the comment of a profile that lacks them. */
#define PYTHON_LEFT_OUT "Python's frames are left out: "

struct python_symbols {
  uintptr_t bias, dynamic; /* the second is the address of that section, or 0 */
};

struct python_module {
  struct python_symbols own, program; /* the program may have taken over a library's variable */
  uintptr_t section, section_bytes;   /* of PYTHON_RUNTIME_SECTION, or zeros if not known */
};

struct python_runtime {
  const struct python_layout *layout; /* NULL if its frames cannot be read */
  const char *comment;                /* then this says why */
  uintptr_t address;
  struct python_lists lists;
  uintptr_t eval_start, eval_bytes; /* of the function that runs bytecode, or zeros */
};

/* False if the module is not CPython. */
bool python_find(struct python_memory memory, const struct python_module *module,
                 struct python_runtime *runtime);

#endif
