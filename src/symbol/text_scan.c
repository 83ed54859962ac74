#include "symbol/text_scan.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int text_scan(int fd, uint64_t *offset, uint64_t limit,
              int (*visit)(const char *line, uint64_t offset, void *context), void *context) {
  char *block = memory_alloc(TEXT_LINE_MAX_BYTES);
  if (block == NULL)
    return -ENOMEM;
  int status = 0;
  size_t kept = 0; /* the start of a line, left from the last read */
  bool too_long = false;
  for (uint64_t next = *offset; status == 0 && next < limit;) {
    const ssize_t got = pread(fd, block + kept, TEXT_LINE_MAX_BYTES - kept, (off_t)next);
    if (got <= 0)
      break;
    next += (uint64_t)got;
    kept += (size_t)got;
    char *line = block;
    for (char *end; status == 0 && (end = memchr(line, '\n', kept)) != NULL; line = end + 1) {
      *end = '\0';
      status = too_long ? 0 : visit(line, *offset, context);
      too_long = false;
      kept -= (size_t)(end + 1 - line);
      if (status == 0)
        *offset = next - kept;
    }
    if (kept == TEXT_LINE_MAX_BYTES) {
      too_long = true;
      kept = 0;
    }
    memmove(block, line, kept);
  }
  memory_free(block);
  return status;
}
