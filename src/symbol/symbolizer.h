/* Names a profile's addresses. It remembers each module's symbols between calls.
 *
 * Files are read with pread, never mapped: one that shrinks must not raise SIGBUS in the host.
 * Nothing here calls malloc or takes a loader lock, so the collector may use it at any moment. One
 * thread at a time may use a symbolizer. */
#ifndef CPUPROF_SYMBOL_SYMBOLIZER_H
#define CPUPROF_SYMBOL_SYMBOLIZER_H

#include "base/error.h"
#include "profile/profile.h"
#include "symbol/unlinked.h"

struct symbolizer;

struct symbolizer_options {
  /* The profile is of this very process, so /proc may supply a program whose file is gone, and the
   * vDSO is read from memory. */
  bool own_process;
  bool is_live; /* its processes have only just run here, so a file newer than the profile is right
                 */
  /* Colon-separated lists, or NULL; both are copied. */
  const char *debug_folders; /* searched for debug files before /usr/lib/debug */
  const char *binaries;      /* files that stand in for the module with the same build id, or for
                                one that has none and the same file name */
};

/* NULL when memory runs out. */
struct symbolizer *symbolizer_create(const struct symbolizer_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

/* Opens a module's file now and keeps the descriptor, so that the module keeps its names if the
 * file is later deleted, replaced or out of reach. Only for a thread with a descriptor table of its
 * own. It holds a bounded number, well under RLIMIT_NOFILE; other files are opened for each use.
 * Cheap for a module that it has seen. Unless `site` is NULL, the file is also looked for as that
 * thread sees it, and a module that has no file any more is read from that process. */
void symbolizer_hold(struct symbolizer *symbolizer, const char *path, const char *build_id,
                     const struct load_site *site);

/* Takes over a descriptor of a module's file, which is then read in place of its path. */
void symbolizer_take_file(struct symbolizer *symbolizer, const char *path, const char *build_id,
                          int fd);

/* Undoes one hold. After the last, the file is closed: now, or else by symbolizer_close_deleted.
 * Its names stay in memory, as holdings.h describes. */
void symbolizer_release(struct symbolizer *symbolizer, const char *path, const char *build_id,
                        bool closes_now);
void symbolizer_close_deleted(struct symbolizer *symbolizer);

/* Drops the held descriptors without closing them, because their table is gone. */
void symbolizer_forget_descriptors(struct symbolizer *symbolizer);

/* Gives a line to each location from index `first` on that has an address and no lines. A file
 * whose build id differs is never used. An address that no symbol covers gets a placeholder: its
 * module and the start of its function there (failing that, its own address), as in
 * `libfoo.so+0x1a2b0`, or `[unknown]` outside any module. Sets has_functions on the mappings that
 * have no placeholder. Fails only when memory runs out. */
int symbolizer_name(struct symbolizer *symbolizer, struct profile *profile, size_t first,
                    struct error *error);

struct perf_map;

/* After symbolizer_name, looks up every placeholder in the process's perf map. A runtime may write
 * that late, as Java does at exit. Returns 0 or -ENOMEM. */
int symbolizer_name_jit_code(struct profile *profile, struct perf_map *map);

/* For a profile from elsewhere: as symbolizer_name from 0, but also names afresh each location that
 * has only a placeholder, if its module is found here. */
int symbolizer_rename(struct symbolizer *symbolizer, struct profile *profile, struct error *error);

bool symbolizer_is_placeholder(const char *name);

/* Sets *path to the file that holds a mapping's .debug_info: the module or its debug file. A held
 * descriptor is given as /proc/PID/task/TID/fd/N of the calling thread. *path lasts until the next
 * call of this function. Returns 0, -ENOENT or -ENOMEM. */
int symbolizer_dwarf_path(struct symbolizer *symbolizer, const struct profile *profile,
                          uint32_t mapping, const char **path);

/* A location's link-time address, once symbolizer_dwarf_path has succeeded for its mapping. False
 * if it has none. */
bool symbolizer_link_address(struct symbolizer *symbolizer, const struct profile *profile,
                             uint32_t location, uint64_t *address);

/* Some code in a file, by link-time addresses. The path belongs to the symbolizer. */
struct code_extent {
  const char *path;
  uint64_t start, limit;
};

/* Finds a location's link-time address, and the function around it. Where a function's end is not
 * known, the extent ends just after that address. Returns 0, -ENOENT or -ENOMEM. */
int symbolizer_find_code(struct symbolizer *symbolizer, const struct profile *profile,
                         uint32_t location, uint64_t *address, struct code_extent *extent);

#endif
