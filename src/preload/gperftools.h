/* The work behind the functions of our libprofiler. */
#ifndef CPUPROF_PRELOAD_GPERFTOOLS_H
#define CPUPROF_PRELOAD_GPERFTOOLS_H

#include <stdbool.h>

/* At load: gives that library its hooks. False if the program does not have it. */
bool gperftools_attach(void);

#endif
