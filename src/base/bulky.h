#ifndef CPUPROF_BASE_BULKY_H
#define CPUPROF_BASE_BULKY_H

#include "base/sanitizer.h"

/* Marks a large static variable that starts as zeros. The linker puts these after all the others,
 * so the small ones share a few pages, and each start and fork of a host has fewer page faults.
 * AddressSanitizer would not guard a variable in a section of its own. */
#if SANITIZED
#define BULKY
#else
#define BULKY __attribute__((section(".bss.bulky")))
#endif

#endif
