/* Reads one thread's Python frames, and puts them among its native ones.
 *
 * Each call of the interpreter's loop keeps a marker on the C stack. The frames that it runs belong
 * just inside the native frame that holds that marker, so no symbol is needed. The thread may have
 * been stopped between two stores, so nothing is believed before it is checked. */
#ifndef CPUPROF_SIGNAL_PYTHON_CHAIN_H
#define CPUPROF_SIGNAL_PYTHON_CHAIN_H

#include "signal/python_code.h"
#include "signal/python_find.h"
#include "signal/walk.h"

/* Spares a thread the search for its state. Zero is empty. Relaxed, since it is always checked. */
struct python_hint {
  _Atomic uintptr_t state;
  _Atomic uint32_t short_searches; /* that are to come before the next whole one */
};

struct python_thread {
  struct python_memory memory;
  int id;        /* as the thread itself knows it */
  bool is_first; /* of its process */
  struct python_hint *hint;
  const struct stack_bounds *own_stack; /* NULL unless it is the caller */
};

/* The result of a reading, and its working space. */
struct python_chain {
  const struct python_runtime *runtime;
  size_t count;
  bool is_broken;          /* none of the calls is to be believed */
  bool is_cut;             /* there were more than it holds */
  bool is_guess;           /* they may be another thread's */
  uintptr_t unread_marker; /* of an innermost call of the loop that made no sense, or 0 */
  struct python_reader reader;
  struct python_call calls[WALK_MAX_DEPTH]; /* leaf first */
  struct walk_frame merged[WALK_MAX_DEPTH];
  struct python_code_space space;
};

/* The sp of a Python frame, which is far from any other. */
#define PYTHON_FAR_SP (UINTPTR_MAX / 2)

struct mixed_stack {
  const struct walk_frame *frames; /* leaf first */
  uint32_t depth;
  bool is_truncated;
};

/* The thread must be the caller, or stand still. The runtime must have a layout. */
void python_chain_read(struct python_chain *chain, const struct python_runtime *runtime,
                       const struct python_thread *thread);

/* Replaces the thread's native stack of the same moment by one that lies in the chain. If the two
 * do not fit, it has no Python frames, and ends in PYTHON_FRAME_UNREAD. */
void python_chain_merge(struct python_chain *chain, struct mixed_stack *stack);

#endif
