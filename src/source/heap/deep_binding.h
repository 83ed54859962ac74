/* Leads a library that was opened with RTLD_DEEPBIND back to the heap wrappers.
 *
 * Such a library finds the allocator before it finds the wrappers, so the blocks that it frees
 * would stay in the profile as leaks. Its slots are therefore bound again, but only where the
 * wrapper goes on to the very function that the loader chose. Otherwise the profile names it. */
#ifndef CPUPROF_SOURCE_HEAP_DEEP_BINDING_H
#define CPUPROF_SOURCE_HEAP_DEEP_BINDING_H

/* Call it from a module's _init, with an address in that module: it is then relocated, and its
 * constructors have not run. Does nothing without libcpuprof-heap.so. Keeps errno. */
void deep_binding_mend(const void *address);

#endif
