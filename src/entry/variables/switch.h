/* CPUPROFILESIGNAL, which switches the CPU profile's file on and off. */
#ifndef CPUPROF_ENTRY_VARIABLES_SWITCH_H
#define CPUPROF_ENTRY_VARIABLES_SWITCH_H

#include "sink/file/destination.h"

/* At load, with the profiler held for good. `destination` is static, and each spell gets the next
 * serial. False if the variable names no signal that can be used. */
bool switch_install(struct destination *destination);

/* ---- Steps in the table of process/lifecycle.c ---- */

int64_t switch_pass(int64_t now_ns);
void switch_reset(void);
void switch_start_thread(void);
void switch_stop_thread(void);

#endif
