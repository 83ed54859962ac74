/* The list of loaded modules that ends a profile of addresses: /proc/PID/maps, or a short form. */
#ifndef CPUPROF_FORMAT_LEGACY_MEMORY_MAP_H
#define CPUPROF_FORMAT_LEGACY_MEMORY_MAP_H

#include "base/buffer.h"
#include "format/reader.h"

/* Zero is empty. */
struct memory_map {
  ARRAY(struct mapping_start) by_start; /* one for each of the profile's mappings */
};

/* Reads the remaining lines, and adds the executable mappings to the profile, the program first. */
int memory_map_read(struct memory_map *map, struct reader *reader);

/* The mapping that holds an address, or PROFILE_NO_MAPPING. */
uint32_t memory_map_find(const struct memory_map *map, const struct profile *profile,
                         uint64_t address);
void memory_map_free(struct memory_map *map);

/* Appends the profile's mappings in the form of /proc/PID/maps. */
void memory_map_write(const struct profile *profile, struct buffer *out);

#endif
