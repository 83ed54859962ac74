/* Takes apart the lines of perf script, any of whose fields -F may have left out:
 *
 *   COMMAND PID/TID [CPU] TIME: PERIOD EVENT: ADDRESS SYMBOL+OFFSET (OBJECT)
 *
 * With call graphs, the last three are repeated on lines of their own. */
#ifndef CPUPROF_FORMAT_PERF_LINE_H
#define CPUPROF_FORMAT_PERF_LINE_H

#include "format/text.h"

struct perf_header {
  struct text command, event, rest; /* each may be empty */
  uint64_t period;
  bool has_time, has_period;
};

/* False if the line has no time, event or id. */
bool perf_parse_header(struct text line, struct perf_header *header);

/* False unless it begins with an address. A missing symbol is "[unknown]". */
bool perf_parse_frame(struct text line, struct text *symbol);

/* What -F +srcline puts under a frame. Where perf knows no source, `number` is 0. */
bool perf_parse_srcline(struct text line, struct text *file, uint32_t *number);

#endif
