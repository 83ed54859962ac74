/* Names a profile's addresses. It remembers each module's symbols between calls.
 *
 * Files are read with pread, never mapped: one that shrinks must not raise SIGBUS in the host.
 * Nothing here calls malloc or takes a loader lock, so the collector may use it at any moment. One
 * thread at a time may use a symbolizer. */
#ifndef CPUPROF_SYMBOL_SYMBOLIZER_H
#define CPUPROF_SYMBOL_SYMBOLIZER_H

#include "base/error.h"
#include "profile/profile.h"

struct symbolizer;

struct symbolizer_options {
  /* The profile is of this very process, so /proc may supply a program whose file is gone, and
   * the vDSO is read from memory. */
  bool own_process;
};

/* NULL when memory runs out. */
struct symbolizer *symbolizer_create(const struct symbolizer_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

/* Opens a module's file now and keeps the descriptor, so that the module keeps its names if the
 * file is later deleted, replaced or out of reach. Only for a thread with a descriptor table of its
 * own. It holds a bounded number, well under RLIMIT_NOFILE; other files are opened for each use.
 * Cheap for a module that it has seen. */
void symbolizer_hold(struct symbolizer *symbolizer, const char *path, const char *build_id);

/* Drops the held descriptors without closing them, because their table is gone. */
void symbolizer_forget_descriptors(struct symbolizer *symbolizer);

/* Gives a line to each location from index `first` on that has an address and no lines, and sets
 * has_functions on the mappings. A file whose build id differs is never used. An address that no
 * symbol covers is named after its module and its address there, as in `libfoo.so+0x1a2b0`, or
 * `[unknown]` outside any module. Fails only when memory runs out. */
int symbolizer_name(struct symbolizer *symbolizer, struct profile *profile, size_t first,
                    struct error *error);

#endif
