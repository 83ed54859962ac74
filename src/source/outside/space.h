#ifndef CPUPROF_SOURCE_OUTSIDE_SPACE_H
#define CPUPROF_SOURCE_OUTSIDE_SPACE_H
/* Where another process has code. */

#include "source/outside/files.h"

struct region {
  uint64_t start, limit, offset;
  struct mapped_file *file; /* or NULL, as for JIT code; the region counts as a use */
  uint16_t module_id;       /* 0 until the collector has been told of it */
};

/* Zero is empty. */
struct space {
  ARRAY(struct region) regions; /* in order, and apart */
};

/* Replaces whatever was at those addresses. It takes over the region's use of its file. */
void space_add(struct space *space, struct region region);

/* NULL if there is no code at the address. */
struct region *space_find(const struct space *space, uint64_t address);

/* For a forked child, whose space is empty. */
void space_copy(struct space *space, const struct space *parent);
void space_free(struct space *space);

#endif
