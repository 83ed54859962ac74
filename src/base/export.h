#ifndef CPUPROF_BASE_EXPORT_H
#define CPUPROF_BASE_EXPORT_H

/* Marks a definition that cpuprof.map lists. */
#define EXPORT __attribute__((visibility("default")))

#endif
