/* GNU build ids, which tell one build of a module from another. */
#ifndef CPUPROF_ELF_BUILD_ID_H
#define CPUPROF_ELF_BUILD_ID_H

#include <stddef.h>
#include <stdint.h>

enum { BUILD_ID_MAX = 64 };

/* Finds the GNU build id in a run of notes aligned to 4 or 8; returns its length (0 if none or over
 * BUILD_ID_MAX) and its offset within notes. */
size_t build_id_find(const void *notes, size_t size, size_t alignment, size_t *offset);

void build_id_to_hex(const uint8_t *id, size_t size, char *hex /* 2*size+1 */);

#endif
