/* From the code objects of running frames to functions and lines. */
#ifndef CPUPROF_SIGNAL_PYTHON_CODE_H
#define CPUPROF_SIGNAL_PYTHON_CODE_H

#include "signal/python_functions.h"
#include "signal/python_layout.h"
#include "signal/python_memory.h"

struct python_call {
  uintptr_t code, position;
  bool is_generator;
  /* An address in the native frame that runs it. 0 if that lies beyond the limit of depth. */
  uintptr_t marker;
  uint64_t frame; /* 0 for a call that has not begun, which Python hides too */
};

enum { PYTHON_BATCH = 16, PYTHON_TEXTS = 3, PYTHON_TEXT_START_BYTES = 256 };

/* Working space that a handler's stack lacks. */
struct python_code_space {
  uintptr_t code_type; /* the last one that was seen to be that of code objects, or 0 */
  struct python_code {
    uintptr_t address;
    uint64_t key;
    bool is_alive;
    uint64_t head[PYTHON_CODE_MOST_HEAD / 8];
  } codes[PYTHON_BATCH];
  struct iovec to[PYTHON_BATCH * PYTHON_TEXTS], from[PYTHON_BATCH * PYTHON_TEXTS];
  uint64_t texts[PYTHON_BATCH * PYTHON_TEXTS][PYTHON_TEXT_START_BYTES / 8];
  struct python_function draft;
  char draft_texts[2 * PYTHON_MOST_TEXT_BYTES];
};

/* Sets each call's frame. False if one of them has no code object, or a position outside it. */
bool python_name_calls(struct python_reader *reader, const struct python_layout *layout,
                       struct python_call *calls, size_t count, struct python_code_space *space);

#endif
