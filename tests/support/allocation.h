/* Makes base/memory.h fail on demand. Add $(ALLOCATION_FILES) to a test's sources, and
 * $(ALLOCATION_WRAP) to its LDFLAGS. */
#ifndef CPUPROF_TESTS_SUPPORT_ALLOCATION_H
#define CPUPROF_TESTS_SUPPORT_ALLOCATION_H

#include <stdbool.h>

/* The nth call of memory_alloc or memory_resize from now fails, and only that one. 1 is next. */
void allocation_fail_nth(long nth);

/* Cancels a failure that is still to come, and tells whether the one asked for happened. */
bool allocation_failed(void);

/* Blocks allocated and not yet freed. */
long allocation_live_count(void);

#endif
