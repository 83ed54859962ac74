/* The Python functions that walks have met, and the frames that stand for their lines.
 *
 * A function is known by its name, file and first line, which are copied while it runs. So it
 * outlives its code object, whose address may then go to another. Entries are never removed. Any
 * thread or handler may add one: it fills some room, and stores a pointer in each index (release),
 * which readers load (acquire). Two threads that race may each add the same function. */
#ifndef CPUPROF_SIGNAL_PYTHON_FUNCTIONS_H
#define CPUPROF_SIGNAL_PYTHON_FUNCTIONS_H

#include "signal/module.h"

enum { PYTHON_MODULE_ID = KERNEL_MODULE_ID - 2, PYTHON_LINE_BITS = 24 };
enum { PYTHON_MOST_FUNCTIONS = UINT16_MAX, PYTHON_MOST_TEXT_BYTES = 1024 /* of a name or file */ };

/* No code is at such an address, so no range of addresses holds a Python frame. */
#define PYTHON_FRAME_BASE ((uint64_t)PYTHON_MODULE_ID << FRAME_MODULE_SHIFT | UINT64_C(1) << 47)
/* The two frames of function 0. */
#define PYTHON_FRAME_UNREAD PYTHON_FRAME_BASE        /* the chain of frames made no sense */
#define PYTHON_FRAME_NO_ROOM (PYTHON_FRAME_BASE | 1) /* the table is full */

static inline uint64_t python_frame(uint16_t function, uint32_t line) {
  return PYTHON_FRAME_BASE | (uint64_t)function << PYTHON_LINE_BITS |
         (line >> PYTHON_LINE_BITS == 0 ? line : 0);
}

/* 0 for any other frame. */
static inline uint16_t python_frame_function(uint64_t frame) {
  return frame_module_id(frame) == PYTHON_MODULE_ID ? (uint16_t)(frame >> PYTHON_LINE_BITS) : 0;
}

static inline uint32_t python_frame_line(uint64_t frame) {
  return frame & ((1U << PYTHON_LINE_BITS) - 1);
}

/* Its qualified name and its file follow it in memory, each with a terminator. */
struct python_function {
  uint64_t hash;
  _Atomic uint32_t told_in_turn; /* for whoever sends it to a collector; relaxed */
  uint32_t first_line;
  uint16_t id; /* from 1 */
  uint16_t name_size, file_size;
};

static inline size_t python_function_size(const struct python_function *function) {
  return sizeof *function + function->name_size + function->file_size;
}

static inline const char *python_function_name(const struct python_function *function) {
  return (const char *)(function + 1);
}

static inline const char *python_function_file(const struct python_function *function) {
  return python_function_name(function) + function->name_size;
}

/* Returns the id of the function that equals `draft`, which lacks its first two fields and its id.
 * 0 if there is no room. */
uint16_t python_function_add(struct python_function *draft);

/* NULL for an id that was never returned. */
struct python_function *python_function_by_id(uint16_t id);

/* Frames by a hash of all that decides them. A later one may push out an earlier. 0 for none. */
uint64_t python_cache_find(uint64_t key);
void python_cache_prefetch(uint64_t key);
void python_cache_put(uint64_t key, uint64_t frame);

static inline uint64_t python_hash(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U + 1;
  return hash ^ hash >> 32;
}

#endif
