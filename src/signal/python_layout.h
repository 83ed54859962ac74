/* Where CPython keeps what a walk needs, in bytes, in 64-bit release builds that have the GIL.
 * tests/python/layout.c checks every figure against a version's own headers. */
#ifndef CPUPROF_SIGNAL_PYTHON_LAYOUT_H
#define CPUPROF_SIGNAL_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* What all these versions share. */
enum {
  PYTHON_OBJECT_TYPE = 8,
  PYTHON_OBJECT_SIZE = 16, /* a count of instructions, bytes or characters */
  PYTHON_TYPE_NAME = 24,
  PYTHON_BYTES_DATA = 32,
  PYTHON_STR_STATE = 32,
  PYTHON_STR_WIDTH_SHIFT = 2, /* of three bits in the state: the bytes in a character */
  PYTHON_STR_COMPACT = 0x20,
  PYTHON_STR_ASCII = 0x40,
  PYTHON_STATE_NEXT = 8,
  PYTHON_FRAME_POSITION = 56,
  PYTHON_OWNER_GENERATOR = 1,
  PYTHON_OWNER_BOUNDARY = 3, /* or more: the frame has no code, and lies on the C stack */
  PYTHON_CODE_FILE = 112,
  PYTHON_CODE_NAME = 128,
  PYTHON_CODE_LINES = 136,
  PYTHON_CODE_MOST_HEAD = 208,
  PYTHON_TABLE_VERSION = 8, /* in the table of offsets that opens the runtime from 3.13 on */
  PYTHON_TABLE_FREE_THREADED = 16
};

#define PYTHON_TABLE_COOKIE UINT64_C(0x7970677562656478) /* "xdebugpy" */
#define PYTHON_RUNTIME_SECTION ".PyRuntime"

/* The way from the runtime to the threads' states. */
struct python_lists {
  uint16_t first_interpreter, next_interpreter, first_state;
};

struct python_layout {
  uint8_t minor;
  /* Of the whole runtime, which tells the version of a program that has neither symbols nor the
   * table. 0 if it has the table: `lists` then says where in that the three offsets are. */
  uint32_t runtime_bytes;
  struct python_lists lists;
  struct {
    uint16_t native_id, stack_top, stack_limit;
    uint16_t current; /* the innermost frame, or the cframe that has it */
  } state;
  struct {
    bool exists;
    uint8_t frame, previous;
  } cframe;
  struct {
    uint8_t code, caller, owner;
    uint8_t is_entry; /* 0 where a boundary frame ends each call of the interpreter */
  } frame;
  struct {
    uint8_t first_line, first_traceable, start;
    uint8_t version; /* or 0 */
  } code;
  struct {
    uint8_t ascii_data, other_data;
  } str;
};

static const struct python_layout python_layouts[] = {
    {.minor = 11,
     .runtime_bytes = 166688,
     .lists = {.first_interpreter = 40, .next_interpreter = 0, .first_state = 16},
     .state = {.native_id = 160, .stack_top = 304, .stack_limit = 312, .current = 56},
     .cframe = {.exists = true, .frame = 8, .previous = 16},
     .frame = {.code = 32, .caller = 48, .owner = 69, .is_entry = 68},
     .code = {.first_line = 72, .first_traceable = 168, .start = 184},
     .str = {.ascii_data = 48, .other_data = 72}},
    {.minor = 12,
     .runtime_bytes = 459280,
     .lists = {.first_interpreter = 40, .next_interpreter = 0, .first_state = 72},
     .state = {.native_id = 144, .stack_top = 240, .stack_limit = 248, .current = 56},
     .cframe = {.exists = true, .frame = 0, .previous = 8},
     .frame = {.code = 0, .caller = 8, .owner = 70},
     .code = {.first_line = 68, .first_traceable = 176, .start = 192, .version = 92},
     .str = {.ascii_data = 40, .other_data = 56}},
    {.minor = 13,
     .lists = {.first_interpreter = 40, .next_interpreter = 64, .first_state = 72},
     .state = {.native_id = 160, .stack_top = 240, .stack_limit = 248, .current = 72},
     .frame = {.code = 0, .caller = 8, .owner = 70},
     .code = {.first_line = 68, .first_traceable = 184, .start = 200, .version = 92},
     .str = {.ascii_data = 40, .other_data = 56}},
    {.minor = 14,
     .lists = {.first_interpreter = 40, .next_interpreter = 64, .first_state = 72},
     .state = {.native_id = 160, .stack_top = 240, .stack_limit = 248, .current = 72},
     .frame = {.code = 0, .caller = 8, .owner = 74},
     .code = {.first_line = 68, .first_traceable = 192, .start = 208, .version = 92},
     .str = {.ascii_data = 40, .other_data = 56}},
};

#define PYTHON_VERSIONS "3.11 to 3.14"

#endif
