/* Talks to the host's jemalloc. These call the loader and the host's allocator, so they are never
 * for the collector. */
#ifndef CPUPROF_SOURCE_JEMALLOC_JEMALLOC_H
#define CPUPROF_SOURCE_JEMALLOC_JEMALLOC_H

#include "base/buffer.h"
#include "base/error.h"

typedef int jemalloc_control(const char *name, void *old, size_t *old_size, void *value,
                             size_t value_size);
typedef void jemalloc_printer(void (*write)(void *context, const char *text), void *context,
                              const char *options);

struct jemalloc {
  jemalloc_control *control;
  jemalloc_printer *print_stats;
  const char *variable; /* the one that holds its options */
};

/* Each returns 0, or -ENOTSUP with what to do. */
int jemalloc_find_profiler(struct jemalloc *out, struct error *error);
int jemalloc_find_stats(struct jemalloc *out, struct error *error);

int jemalloc_activate(const struct jemalloc *jemalloc, bool active, struct error *error);

/* Sets the sampling interval to the nearest power of two. A change discards jemalloc's samples. */
int jemalloc_set_interval(const struct jemalloc *jemalloc, uint64_t bytes, struct error *error);

/* 0 while sampling is off. */
uint64_t jemalloc_rate_bytes(const struct jemalloc *jemalloc);

/* These append jemalloc's own text to `out`. */
int jemalloc_dump(struct buffer *out, struct error *error);
int jemalloc_report(const struct jemalloc *jemalloc, const char *options, struct buffer *out,
                    struct error *error);

/* Brings up to date what jemalloc_number reads of "stats.*". */
int jemalloc_refresh(const struct jemalloc *jemalloc, struct error *error);

/* A size_t or uint64_t value; 0 if this jemalloc has none of that name. */
uint64_t jemalloc_number(const struct jemalloc *jemalloc, const char *name);

#endif
