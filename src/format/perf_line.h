/* Takes apart the lines of perf script, any of whose fields -F may have left out:
 *
 *   COMMAND PID/TID [CPU] MODE DATE TIME: PERIOD EVENT: DETAILS ADDRESS SYMBOL+OFFSET (OBJECT) TAIL
 *
 * With call graphs, each frame is a line of its own that begins with a tab, and the tail follows
 * the last one. Nothing is quoted, so where words alone leave doubt, the widths of perf's columns
 * decide. perf_header.c reads up to the event, and perf_frame.c the rest. */
#ifndef CPUPROF_FORMAT_PERF_LINE_H
#define CPUPROF_FORMAT_PERF_LINE_H

#include "format/text.h"

/* Both an address and a command that has no call graph are padded to this width. */
enum { PERF_COLUMN = 16 };

enum perf_field {
  PERF_ID = 1 << 0,
  PERF_CPU = 1 << 1,
  PERF_MODE = 1 << 2,
  PERF_DATE = 1 << 3,
  PERF_TIME = 1 << 4,
  PERF_PERIOD = 1 << 5,
  PERF_EVENT = 1 << 6,
};

/* What is known of a file's headers, as sets of enum perf_field. */
struct perf_layout {
  unsigned required;
  unsigned doubtful; /* some headers lack these, so a word like them may be a part of the command */
};

struct perf_header {
  struct text command, event; /* each may be empty */
  struct text rest;           /* with its leading blanks */
  struct text id, time;       /* the words, if `fields` has them */
  uint64_t period;
  unsigned fields;
};

struct perf_frame {
  struct text address, symbol, object; /* each may be empty */
};

/* False if the line cannot be a header. Many a line of another kind can. */
bool perf_parse_header(struct text line, struct perf_layout layout, struct perf_header *header);

/* The header's time, or -1 if it has none that fits; and its thread's id, or 0. */
int64_t perf_time_ns(const struct perf_header *header);
int32_t perf_tid(const struct perf_header *header);

/* Whether the text begins with a hexadecimal number that is padded to `width` columns or more. */
bool perf_begins_with_address(struct text text, size_t width);

/* A line of a call graph. False unless it begins with an address. */
bool perf_parse_frame(struct text line, struct perf_frame *frame);

/* The frame in the rest of a header, among data addresses, registers and the like. */
bool perf_find_frame(struct text rest, struct perf_frame *frame);

/* Whether a line holds only what perf adds to the samples: a tail, source code, instructions, or
 * the end of a round. */
bool perf_is_detail(struct text line);

/* What -F +srcline puts under a frame. Where perf knows no source, `number` is 0. */
bool perf_parse_srcline(struct text line, struct text *file, uint32_t *number);

#endif
