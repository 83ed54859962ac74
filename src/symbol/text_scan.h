/* Reads a file line by line, without stdio. */
#ifndef CPUPROF_SYMBOL_TEXT_SCAN_H
#define CPUPROF_SYMBOL_TEXT_SCAN_H

#include <stdint.h>

enum { TEXT_LINE_MAX_BYTES = 1 << 16 };

/* Calls `visit` with each whole line from *offset on, terminated and without its newline, and with
 * its offset. A line over TEXT_LINE_MAX_BYTES is passed over. Stops at the file's end, soon after
 * `limit`, or when `visit` returns other than 0, and returns that value, 0 or -ENOMEM. Leaves
 * *offset at the first line that was not taken. */
int text_scan(int fd, uint64_t *offset, uint64_t limit,
              int (*visit)(const char *line, uint64_t offset, void *context), void *context);

#endif
