#ifndef CPUPROF_API_EXPORT_H
#define CPUPROF_API_EXPORT_H

/* Marks a definition that cpuprof.map lists. */
#define EXPORT __attribute__((visibility("default")))

#endif
