/* Turns a file's addresses into locations, by its memory map and by the names that it lists.
 *
 * A location's mapping is part of its identity, so both are read before the entries, although they
 * come after them. A frame that the file names keeps no address: without a mapping, equal addresses
 * in two files need not be the same code. Functions that can fail set the reader's error. */
#ifndef CPUPROF_FORMAT_LEGACY_ADDRESSES_H
#define CPUPROF_FORMAT_LEGACY_ADDRESSES_H

#include "format/legacy/memory_map.h"

enum { ADDRESSES_RECENT_BITS = 17, ADDRESSES_RECENT_COUNT = 1 << ADDRESSES_RECENT_BITS };

struct listed_name {
  uint64_t address;
  struct text text;
};

struct recent_address {
  uint64_t address;
  uint32_t location_plus_one;
};

struct addresses {
  struct reader *reader;
  struct memory_map map;
  size_t map_skipped_count, map_first_skipped_line;
  bool is_java; /* the addresses are only keys to names of the form "method (file:line)" */
  ARRAY(struct listed_name) names;
  struct hash_index names_by_address;
  struct recent_address *recent; /* a cache, indexed by hash, in pairs with the newer first */
};

/* Calls `read` with a fresh `struct addresses`. */
int addresses_run(struct reader *reader, int (*read)(struct addresses *addresses));

/* Reads the memory map that begins at `offset`, and ends the reader's input there. */
int addresses_read_map_at(struct addresses *addresses, size_t offset);

/* The same for the map after a heading such as "MAPPED_LIBRARIES:", if there is one. */
int addresses_read_map(struct addresses *addresses);

/* Keeps a line "0xADDRESS name". Returns 1, 0 if it is another kind of line, or a failure. */
int addresses_add_name(struct addresses *addresses, struct text line);

/* Keeps the names among the lines from `offset` on, as Java's. */
int addresses_read_java_names(struct addresses *addresses, size_t offset);

/* The file name, without its folder, of the module that holds an address; or an empty text. */
struct text addresses_module(const struct addresses *addresses, uint64_t address);

int addresses_push_uncached(struct addresses *addresses, uint64_t address);

static inline struct recent_address *addresses_recent(const struct addresses *addresses,
                                                      uint64_t address) {
  const uint64_t hash = address * UINT64_C(0x9e3779b97f4a7c15);
  return &addresses->recent[2 * (hash >> (65 - ADDRESSES_RECENT_BITS))];
}

/* Appends the location of an address, already adjusted, to the reader's stack. */
static inline int addresses_push(struct addresses *addresses, uint64_t address) {
  const struct recent_address *recent = addresses_recent(addresses, address);
  recent += recent->address != address;
  struct reader *reader = addresses->reader;
  if (recent->address != address || recent->location_plus_one == 0 ||
      reader->stack.count >= reader->stack.capacity || reader->stack.count >= READER_MAX_DEPTH)
    return addresses_push_uncached(addresses, address);
  reader->stack.items[reader->stack.count++] = recent->location_plus_one - 1;
  return 0;
}

/* An address within the call that a return address follows. */
static inline uint64_t address_of_call(uint64_t return_address) {
  return return_address - (return_address != 0);
}

#endif
