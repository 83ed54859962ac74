/* A sample on its way from the ring into the sessions. */
#ifndef CPUPROF_COLLECT_TAKEN_SAMPLE_H
#define CPUPROF_COLLECT_TAKEN_SAMPLE_H

#include "collect/label_table.h"
#include "collect/stack_table.h"

struct taken_sample {
  struct walked_stack stack;
  struct sample_labels labels; /* with a thread's name, if only an empty one */
  int64_t count, weight_ns;
  size_t thread_index;
  int tid;
  uint8_t pool; /* of a thread that may yet prove brief, or 0 */
  bool is_wall, has_passed_filter;
  bool is_answer; /* to a stack dump, and for no session */
};

/* Returns a copy in one block from memory_alloc, or NULL. */
struct taken_sample *taken_sample_copy(const struct taken_sample *sample);

#endif
