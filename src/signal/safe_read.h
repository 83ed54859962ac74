/* Reading memory that may not be there, without a SIGSEGV handler. */
#ifndef CPUPROF_SIGNAL_SAFE_READ_H
#define CPUPROF_SIGNAL_SAFE_READ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the page that holds `address` can be read at this moment. */
bool safe_read_probe(uintptr_t address);

/* Whether the aligned word at `address` exists and holds `value`. The kernel compares, so the page
 * may vanish meanwhile. */
bool safe_read_equals(uintptr_t address, uint32_t value);

/* Copies up to the first page that cannot be read, and returns the count of bytes. For memory that
 * no other thread can unmap. */
size_t safe_read_own(void *to, uintptr_t from, size_t size);

/* The same for any memory: the kernel copies, where it allows that. */
size_t safe_read(void *to, uintptr_t from, size_t size);

struct iovec;

/* Has the kernel copy from the process of any thread. Returns the count of bytes up to the first
 * that cannot be read, or a negative errno value. */
long safe_read_pieces(int tid, const struct iovec *to, const struct iovec *from, size_t count);

/* memcpy, which a handler lacks. */
void copy_bytes(void *target, const void *source, size_t size);

#endif
