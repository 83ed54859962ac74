/* The libraries whose calls to the allocator pass by the wrappers, for the heap profile to name.
 * None of this takes a lock or calls the loader, and any thread may call it. */
#ifndef CPUPROF_SOURCE_HEAP_HEAP_GAPS_H
#define CPUPROF_SOURCE_HEAP_HEAP_GAPS_H

#include "profile/profile.h"
#include "source/heap/heap_link.h"

/* Its address is NULL in a process that began without the wrappers. */
extern struct heap_link HEAP_LINK __attribute__((weak, visibility("default")));

enum { HEAP_GAPS_MAX = 16 }; /* further libraries are not named */

/* `way` is how the library was opened. */
void heap_gaps_add(const char *path, const char *way);

/* Adds the libraries that dlmopen has put into other namespaces, and sends what is new to the
 * channel's reader, if that wants a heap profile. It makes no system call if there is none of
 * either. Keeps errno. */
void heap_gaps_refresh(void);

/* Adds a comment for each library. */
void heap_gaps_describe(struct profile *profile);

#endif
