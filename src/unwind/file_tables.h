#ifndef CPUPROF_UNWIND_FILE_TABLES_H
#define CPUPROF_UNWIND_FILE_TABLES_H
/* Gives our modules the rules that a handler cannot find in memory: those in .debug_frame, in a
 * debug file, or in an .eh_frame without an index. They are kept for good. A walk needs them only
 * for a function whose return it cannot find by reading the code, such as an endless loop. */

/* On the collector: reads them for the modules in which a walk has found no rule. */
void file_tables_serve(const char *debug_folders);

/* At load, for a process that may have no collector: reads them for the main program, if that has
 * hardly any rules in memory. */
void file_tables_prepare(const char *debug_folders);

#endif
