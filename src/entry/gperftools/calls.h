/* The work behind the functions of our libprofiler. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_CALLS_H
#define CPUPROF_ENTRY_GPERFTOOLS_CALLS_H

#include <stdbool.h>

/* At load: gives that library its hooks. False if the program does not have it. */
bool gperftools_attach(void);

#endif
