/* Gives JIT code the name that it had when it was sampled.
 *
 * A runtime may put new code at an old address, and its perf map does not say when. So the map is
 * followed as it grows, and each frame of JIT code is replaced by the id of the line that covers it
 * as the sample comes in. That line's name is read when a table first meets the id. A frame that no
 * line covers yet stays an address, for symbolizer_name_jit_code. */
#ifndef CPUPROF_COLLECT_JIT_H
#define CPUPROF_COLLECT_JIT_H

#include "collect/stack_table.h"
#include "signal/module.h"
#include "symbol/perf_map.h"

/* While a map is changing, samples are collected this often. That bounds the time for which old
 * code can go by the name of its successor. */
enum { JIT_PAUSE_NS = 20000000 };

/* In a frame, this module id says that the rest is the id of a line, and no address. */
enum { JIT_MODULE_ID = KERNEL_MODULE_ID - 1 };

/* Zero is empty but for the owner of the map. Release it with perf_map_free. */
struct jit {
  struct perf_map map;
  bool is_suspected;  /* a frame has been in no file; until then no map is looked for */
  bool is_fresh;      /* the map has been polled for the samples that are coming in */
  int64_t changed_ns; /* when it last had news, on CLOCK_MONOTONIC; or 0 */
};

/* A module finder passes each of its answers through this. */
const struct module *jit_note_module(struct jit *jit, const struct module *module);

/* Reads what the map has gained. Unless `is_fresh`, the next sample does this. */
void jit_poll(struct jit *jit);

/* Whether the map has changed so lately that JIT_PAUSE_NS applies. */
bool jit_is_busy(const struct jit *jit, int64_t now_ns);

/* The stack with its frames of JIT code replaced. It lasts until the next call. */
struct walked_stack jit_mark_frames(const struct module_finder *modules,
                                    const struct walked_stack *stack);

/* As profile_add_location, for a frame with JIT_MODULE_ID. */
int jit_add_location(struct jit *jit, struct profile *profile, uint64_t frame);

#endif
