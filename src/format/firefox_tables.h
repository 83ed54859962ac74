/* The tables in which one thread of the Firefox Profiler's format holds its stacks. */
#ifndef CPUPROF_FORMAT_FIREFOX_TABLES_H
#define CPUPROF_FORMAT_FIREFOX_TABLES_H

#include "base/buffer.h"
#include "format/tuples.h"
#include "profile/profile.h"

/* Set `profile` and leave the rest zero. It serves one thread after another. */
struct firefox_tables {
  const struct profile *profile;
  struct profile *texts; /* only for its strings, which are the thread's */
  struct tuples resources, symbols, functions, frames, stacks;
  struct tuples samples, locations; /* those met, and for each of them: */
  ARRAY(uint32_t) sample_stacks;
  ARRAY(uint32_t) first_frames; /* where its frames begin in the next, the outermost first */
  ARRAY(uint32_t) location_frames;
  bool failed;
};

/* These give an index into the thread's stackTable or stringArray. */
uint32_t firefox_stack(struct firefox_tables *tables, uint32_t sample);
uint32_t firefox_string(struct firefox_tables *tables, const char *text);

/* Appends the tables as members of an object, each after a comma, and frees them. A lack of memory,
 * now or earlier, fails `out`. */
void firefox_tables_finish(struct firefox_tables *tables, struct buffer *out);

/* Appends the array `libs`, to which the tables refer. */
void firefox_write_libraries(const struct profile *profile, struct buffer *out);

/* Appends `"name":[...],` with the same value `count` times. */
void firefox_write_constant(const char *name, const char *value, size_t count, struct buffer *out);

#endif
