/* The SIGPROF handler. It runs with every signal blocked, and leaves errno alone. */
#ifndef CPUPROF_SIGNAL_HANDLER_H
#define CPUPROF_SIGNAL_HANDLER_H

#include <signal.h>

/* Our timers carry the address of one of these as their value; any other SIGPROF is the host's. */
enum signal_source { SOURCE_CPU_TIMER, SOURCE_COUNT };
extern const char signal_sources[SOURCE_COUNT];

void handler_on_sigprof(int signal, siginfo_t *info, void *context);

#endif
