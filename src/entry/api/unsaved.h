#ifndef CPUPROF_ENTRY_API_UNSAVED_H
#define CPUPROF_ENTRY_API_UNSAVED_H

/* In a forked child: the profile that cpuprof_stop_to_file could not save is the parent's. */
void unsaved_forget(void);

#endif
