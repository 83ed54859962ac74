/* A stand-in for _dl_find_object, which came with glibc 2.35. It reads the loader's list of modules
 * without its lock, and is safe in a signal handler. It does not see the modules of dlmopen. */
#ifndef CPUPROF_COMPAT_FIND_OBJECT_H
#define CPUPROF_COMPAT_FIND_OBJECT_H

#include "compat/libc.h"

#include <stdint.h>

struct link_map;

/* Call it once, first. `last_permanent` and the modules before it are never unloaded. It is libc or
 * the loader, and its memory begins at `start`. If the list is not laid out as expected, nothing
 * will be found. */
void stand_in_prepare(const struct link_map *last_permanent, const void *start);

/* Call it after that, with the start of the loader's memory, or 0 if that is not known. The kernel
 * leaves the gaps between the loader's segments free, and other modules may come to lie there. */
void stand_in_note_loader(uintptr_t start);

/* Returns 0 or -1. It sets the start, the end and the link map. */
int stand_in_find_object(void *address, struct dl_find_object *result);

#endif
