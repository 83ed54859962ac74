/* The names that a runtime gives its JIT code in /tmp/perf-PID.map.
 *
 * Each line is START SIZE NAME, with the numbers in hex. Lines come in any order, the file grows,
 * and the last line so far to cover an address wins. Names stay in the file until asked for. */
#ifndef CPUPROF_SYMBOL_PERF_MAP_H
#define CPUPROF_SYMBOL_PERF_MAP_H

#include "elf/source.h"
#include "symbol/code_ranges.h"

enum {
  PERF_MAP_STEP_BYTES = 1 << 28,  /* the most that is read at once */
  PERF_MAP_LINE_MAX_BYTES = 1088, /* the name in a longer line is cut */
};

/* The process whose map is wanted. */
struct perf_map_owner {
  int pid;
  uint32_t uid;
  int64_t began_s; /* since the epoch */
  int inner_pid;   /* its id in its own namespace, if that is known */
};

/* Zero is empty but for one of the first two. */
struct perf_map {
  bool is_own; /* it is of this process, so the owner is filled in here */
  struct perf_map_owner owner;
  struct code_ranges ranges;
  struct elf_source source; /* between perf_map_open and perf_map_close */
  uint64_t inode, read_bytes, tail_hash;
  /* A line's id is its offset plus one, plus the sizes of the files that this one has replaced. */
  uint64_t replaced_bytes;
  uint64_t stamp; /* of the file, when perf_map_poll last saw it */
};

struct perf_map_line {
  uint64_t start, size;
  const char *name; /* in `text` */
  char text[PERF_MAP_LINE_MAX_BYTES + 1];
};

/* Reads what is new. The file must be a regular one and no link, belong to the owner's user or to
 * root, and have been written since the owner began. Returns 0, after which the caller closes the
 * map, or -ENOENT or -ENOMEM. */
int perf_map_open(struct perf_map *map);
/* The same without reading on, for the names of lines that are known. False if it is not open. */
bool perf_map_reopen(struct perf_map *map);
void perf_map_close(struct perf_map *map);
/* Forgets what has been read. The map can be used again, and gives no id twice. */
void perf_map_free(struct perf_map *map);

/* Reads what is new, and says whether there was any. It costs one stat if there is none. */
bool perf_map_poll(struct perf_map *map);

/* The id of the last line read that covers an address, or 0. */
static inline uint64_t perf_map_find(const struct perf_map *map, uint64_t address) {
  return code_ranges_find(&map->ranges, address);
}

/* For an open map. False if the line is gone. */
bool perf_map_read(const struct perf_map *map, uint64_t id, struct perf_map_line *line);

#endif
