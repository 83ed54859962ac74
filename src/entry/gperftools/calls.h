/* The work behind the functions of our libprofiler. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_CALLS_H
#define CPUPROF_ENTRY_GPERFTOOLS_CALLS_H

/* At load: gives that library its hooks, if the program has it. */
void gperftools_attach(void);

#endif
