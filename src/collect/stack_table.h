/* Adds walked stacks to a profile, within fixed bounds. One thread at a time may use any table. */
#ifndef CPUPROF_COLLECT_STACK_TABLE_H
#define CPUPROF_COLLECT_STACK_TABLE_H

#include "profile/profile.h"

/* Past any of the first three limits, a new stack is folded: it keeps only its innermost frame,
 * under PROFILE_FRAME_OVERFLOW, and no labels. Past the fourth, it keeps only its weight. A table
 * of time avoids that by stack_table_thin. Shared frames count too, since a copy has them all. */
enum {
  STACK_TABLE_MAX_STACKS = 130000,
  STACK_TABLE_MAX_FRAMES = 4000000,
  STACK_TABLE_MAX_LOCATIONS = 200000,
  STACK_TABLE_MAX_FOLDED = 20000,
};

/* In a stack, this stands for frames that were left out. It shows as PROFILE_FRAME_OMITTED. */
#define STACK_OMITTED_FRAME (UINT64_MAX - 1)

/* Frames as in signal/module.h, leaf first. */
struct walked_stack {
  const uint64_t *frames;
  size_t depth;
  bool is_truncated;
};

struct jit;
struct module;
struct module_segment;
struct python_function;

/* The modules of the process whose stacks a table holds. */
struct module_finder {
  const struct module *program; /* or NULL */
  const struct module *(*find)(const void *context, uint64_t frame);
  const struct python_function *(*find_function)(const void *context, uint16_t id);
  const void *context;
  struct jit *jit; /* or NULL: see jit.h */
};

/* Initialize with zeros and a `profile`, which the table does not own. */
struct stack_table {
  struct profile *profile;
  struct module_finder modules;
  bool shares_callers; /* see profile_add_shared_sample */
  size_t folded, last_depth, last_sample;
  ARRAY(struct known_frame {
    uint64_t frame;
    uint32_t location;
  })
  known;
  struct hash_index index;
};

/* Makes the main program the profile's first mapping. Returns 0 or a negative errno value. */
int stack_table_begin(struct stack_table *table, struct module_finder modules);

/* Returns the sample's index, or a negative errno value if nothing was added. */
int stack_table_add(struct stack_table *table, const struct walked_stack *stack, uint32_t label_set,
                    const int64_t *values);

/* Whether a stack that it has not seen would be folded. */
bool stack_table_is_full(const struct stack_table *table);

/* Whether it is nearly full, so that it is time to thin it. */
bool stack_table_is_crowded(const struct stack_table *table);

/* As profile_thin. */
int stack_table_thin(struct stack_table *table, uint64_t seed, uint32_t *moved);

/* Returns the mapping's index, or a negative errno value. */
int stack_table_add_mapping(struct profile *profile, const struct module *module,
                            const struct module_segment *segment);

void stack_table_free(struct stack_table *table);

#endif
