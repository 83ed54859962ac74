#ifndef CPUPROF_ELF_GO_LAYOUT_H
#define CPUPROF_ELF_GO_LAYOUT_H
/* Finds the table of functions that a Go program carries (pclntab), for Go 1.18 and later.
 *
 * Section headers are not in memory, and an outside linker may merge the table's section into
 * another. So it is found by the runtime's own description of it (moduledata), which lies in the
 * program's initialized data. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct go_table {
  uintptr_t text, text_end;      /* both 0 without a table */
  uintptr_t low, size;           /* the table's address and size */
  const uint8_t *bytes;          /* where we can read it */
  uintptr_t names;               /* of the functions, each with its terminator */
  uintptr_t programs;            /* the encoded changes of each function's stack pointer */
  uintptr_t functions, count;    /* pairs of offsets, sorted: a function's code, and its record */
  uint8_t flags_offset, quantum; /* in a record; and the unit of code in `programs` */
};

/* Where a function's record has the offsets of its name and of its program. */
enum { GO_RECORD_NAME = 4, GO_RECORD_SP_PROGRAM = 16 };

enum { GO_HEADER_BYTES = 8 };

/* Copies the first bytes of a supposed table. False unless the program has all `size` of them. */
typedef bool go_header_reader(const void *context, uintptr_t address, uintptr_t size,
                              uint8_t header[GO_HEADER_BYTES]);

/* Searches `count` words of data. On success it sets all of `table` but its bytes. */
bool go_layout_find(const uintptr_t *words, size_t count, go_header_reader *read_header,
                    const void *context, struct go_table *table);

#endif
