/* A sample on its way from the ring into the sessions. */
#ifndef CPUPROF_COLLECT_TAKEN_SAMPLE_H
#define CPUPROF_COLLECT_TAKEN_SAMPLE_H

#include "collect/label_table.h"
#include "collect/stack_table.h"

struct taken_sample {
  struct walked_stack stack;
  struct sample_labels labels; /* thread_name may be empty, but is never NULL */
  int64_t count, weight_ns;
  int64_t time_ns, spread_ns; /* as in a record */
  size_t thread_index;
  int tid;
  uintptr_t sp;      /* these two are as in a record, */
  size_t near_depth; /* and 0 in any other sample */
  uint8_t pool;      /* see signal/weight.h; 0 unless the thread is still brief */
  bool is_wall, has_passed_filter;
  bool is_own, has_perf; /* see enum record_flag */
  bool is_answer;        /* a reply to a stack dump, which goes into no session */
};

struct record;

/* The sample points into the record. */
struct taken_sample taken_sample_of(const struct record *record);

/* Returns a copy in one block from memory_alloc, or NULL. */
struct taken_sample *taken_sample_copy(const struct taken_sample *sample);

#endif
