/* The names that a runtime gives its JIT code in /tmp/perf-PID.map.
 *
 * Each line is START SIZE NAME, with the numbers in hex. Lines come in any order, the file grows,
 * and the last line to cover an address wins. Names stay in the file until asked for. */
#ifndef CPUPROF_SYMBOL_PERF_MAP_H
#define CPUPROF_SYMBOL_PERF_MAP_H

#include "base/array.h"
#include "elf/source.h"

enum {
  PERF_MAP_MAX_BYTES = 1 << 28, /* what comes after either limit is ignored */
  PERF_MAP_ENTRIES_MAX = 1 << 21,
  PERF_MAP_NAME_MAX_BYTES = 1024, /* a longer name is cut */
};

/* The process whose map is wanted. */
struct perf_map_owner {
  int pid;
  uint32_t uid;
  int64_t began_s; /* since the epoch */
  int inner_pid;   /* its id in its own namespace, if that is known */
};

/* Zero is empty. */
struct perf_map {
  ARRAY(struct perf_entry) entries;
  struct elf_source source; /* between perf_map_open and perf_map_close */
  uint64_t inode, read_bytes, tail_hash;
  char name[PERF_MAP_NAME_MAX_BYTES + 1];
};

struct perf_query {
  uint64_t address;     /* first, as the key of sorts and searches */
  uint32_t tag;         /* the caller's */
  uint32_t name_offset; /* 0 until it is found */
};

/* Reads what is new. The file must be a regular one and no link, belong to the owner's user or to
 * root, and have been written since the owner began. NULL is this process. Returns 0, after which
 * the caller closes the map, or -ENOENT or -ENOMEM. */
int perf_map_open(struct perf_map *map, const struct perf_map_owner *owner);
void perf_map_close(struct perf_map *map);
void perf_map_free(struct perf_map *map);

/* Sorts the queries and answers them all in one pass. */
void perf_map_find(const struct perf_map *map, struct perf_query *queries, size_t count);

/* The name that a query found, which lasts until the next call, or NULL. */
const char *perf_map_name(struct perf_map *map, const struct perf_query *query);

#endif
