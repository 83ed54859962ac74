/* Keeps modules' names within reach, whatever becomes of their files.
 *
 * While a module is loaded, its file is held open: that costs the host nothing, as it has the file
 * mapped. Afterwards a descriptor would keep a deleted file's space and a mount busy. So it gives
 * way to an excerpt in memory, and the oldest excerpts give way to newer ones. */
#ifndef CPUPROF_SYMBOL_HOLDINGS_H
#define CPUPROF_SYMBOL_HOLDINGS_H

#include "symbol/binary.h"
#include "symbol/unlinked.h"

/* Zero but for the first two, which holdings_begin sets. */
struct holdings {
  size_t most_descriptors, most_bytes;
  ARRAY(struct binary *) open;
  ARRAY(struct binary *) excerpted; /* oldest first, from `first_excerpted` on */
  size_t first_excerpted, bytes, dwarf_count;
};

void holdings_begin(struct holdings *holdings, size_t most_bytes);
/* The binaries keep what they have, until they are freed. */
void holdings_free(struct holdings *holdings);

/* Counts a use. `tid` is as for binary_hold. */
void holdings_add(struct holdings *holdings, struct binary *binary, int tid);
/* After holdings_add. If the file is out of reach, takes it or an excerpt from the process that has
 * loaded it. `is_new` is as for binary_take_file. */
void holdings_rescue(struct holdings *holdings, struct binary *binary, const struct load_site *site,
                     bool is_new);
/* For a binary that has just been given its descriptor. It counts no use. */
void holdings_take(struct holdings *holdings, struct binary *binary);
/* Ends a use. After the last one the file is closed: now, or else once it has been deleted. */
void holdings_remove(struct holdings *holdings, struct binary *binary, bool closes_now);
/* Closes the deleted files that have no use. */
void holdings_sweep(struct holdings *holdings);

/* Forgets all uses, and the descriptors without closing them, because their table is gone. */
void holdings_forget_descriptors(struct holdings *holdings);

#endif
