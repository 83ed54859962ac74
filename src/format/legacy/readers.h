/* Readers of the formats that came before pprof's protobuf, whose stacks are lists of addresses. */
#ifndef CPUPROF_FORMAT_LEGACY_READERS_H
#define CPUPROF_FORMAT_LEGACY_READERS_H

#include "format/legacy/addresses.h"

/* A text format. `read` begins after the first line that `is_header` accepts, and is given it. */
struct legacy_format {
  bool (*is_header)(struct text line);
  int (*read)(struct addresses *addresses, struct text header);
};

extern const struct legacy_format legacy_heap;       /* "heap profile: ..." */
extern const struct legacy_format legacy_jemalloc;   /* "heap_v2/RATE" */
extern const struct legacy_format legacy_contention; /* "--- mutex:" and the like; Java's heapz */
extern const struct legacy_format legacy_counts;     /* "goroutine profile: total N" */
extern const struct legacy_format legacy_threads;    /* "--- threadz 1 ---" */

/* gperftools' binary format, and Java's, from the reader's position on. */
bool legacy_cpu_recognize(const struct reader *reader);
int legacy_cpu_read(struct addresses *addresses);

/* For the table in load.c. Each also takes its formats after a "--- symbol" section. */
bool legacy_binary_recognize(struct reader *reader);
int legacy_binary_read(struct reader *reader);
bool legacy_text_recognize(struct reader *reader);
int legacy_text_read(struct reader *reader);

#endif
