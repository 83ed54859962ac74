#include "symbol/kernel.h"

#include "base/memory.h"
#include "base/starts_with.h"
#include "symbol/text_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Symbols have no sizes, and code such as that of BPF may have no symbols. */
enum { MOST_FUNCTION_BYTES = 64 << 10 };

/* A line is: ADDRESS TYPE NAME, and for a module a tab and [MODULE]. */
static int take_line(const char *line, uint64_t offset, void *context) {
  (void)offset;
  struct kernel_symbols *symbols = context;
  char *at;
  const struct kernel_symbol symbol = {strtoull(line, &at, 16), symbols->names.size};
  if (symbol.address == 0 || strlen(at) < 4 || strchr("tTwW", at[1]) == NULL ||
      starts_with(at + 3, "__pfx_")) /* the padding before a function */
    return 0;
  buffer_append(&symbols->names, at + 3, strcspn(at + 3, "\t"));
  buffer_putc(&symbols->names, '\0');
  return !symbols->names.failed && ARRAY_PUSH(&symbols->sorted, symbol) ? 0 : -ENOMEM;
}

/* Of several names for one address, perf too shows the last. */
static int compare_symbols(const void *left, const void *right, void *context) {
  (void)context;
  const struct kernel_symbol *a = left, *b = right;
  return COMPARE(a->address, b->address) ?: COMPARE(a->name_offset, b->name_offset);
}

void kernel_symbols_load(struct kernel_symbols *symbols) {
  const int fd = symbols->has_loaded ? -1 : open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
  uint64_t offset = 0;
  symbols->has_loaded = true;
  if (fd < 0)
    return;
  if (text_scan(fd, &offset, UINT64_MAX, take_line, symbols) < 0)
    symbols->sorted.count = 0; /* or a function would get the name of the one before it */
  close(fd);
  array_sort(symbols->sorted.items, symbols->sorted.count, sizeof(struct kernel_symbol),
             compare_symbols, NULL);
}

void kernel_symbols_free(struct kernel_symbols *symbols) {
  memory_free(symbols->sorted.items);
  buffer_free(&symbols->names);
}

const char *kernel_symbols_name(const struct kernel_symbols *symbols, uint64_t address) {
  const size_t count = array_count_up_to(symbols->sorted.items, symbols->sorted.count,
                                         sizeof(struct kernel_symbol), address);
  return count > 0 && address - symbols->sorted.items[count - 1].address < MOST_FUNCTION_BYTES
             ? (const char *)symbols->names.data + symbols->sorted.items[count - 1].name_offset
             : NULL;
}
