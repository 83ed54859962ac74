/* Has objdump disassemble a part of a file. */
#ifndef CPUPROF_CLI_DISASSEMBLER_H
#define CPUPROF_CLI_DISASSEMBLER_H

#include "base/arena.h"
#include "base/array.h"

struct instruction {
  uint64_t address; /* at link time */
  const char *text;
  const char *file; /* of its source, or NULL. Equal neighbours have the same pointer */
  uint32_t line;
  int64_t self, cumulative; /* for the caller to fill in */
};

/* Zero is empty. */
struct disassembly {
  ARRAY(struct instruction) instructions; /* by rising address */
  struct arena texts;
};

/* Returns an exit status. Free *out either way. */
int disassembler_run(const char *path, uint64_t start, uint64_t limit, struct disassembly *out);
void disassembly_free(struct disassembly *disassembly);

#endif
