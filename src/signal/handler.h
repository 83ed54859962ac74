/* The SIGPROF handler. It runs with every signal blocked, and leaves errno alone. */
#ifndef CPUPROF_SIGNAL_HANDLER_H
#define CPUPROF_SIGNAL_HANDLER_H

#include <signal.h>

/* Our timers carry the address of one of these as their value; any other SIGPROF is the host's. */
enum signal_cause { CAUSE_CPU_TIMER, CAUSE_WALL, CAUSE_PERF, CAUSE_DUMP, CAUSE_COUNT };
extern const char signal_causes[CAUSE_COUNT];

/* The most stack that the handler needs beyond the kernel's frame. `make check` enforces it. */
enum { HANDLER_STACK_BYTES = 1024 };

/* The si_fd in signals from our perf events. No host uses this descriptor for SIGPROF. */
enum { PERF_DESCRIPTOR = 0 };

/* A thread asks for a perf clock only after it has used this much CPU time. */
#define PERF_WORTHY_NS 3000000

/* CAUSE_COUNT for a signal that is not ours. */
enum signal_cause handler_cause_of(const siginfo_t *info);

void handler_on_sigprof(int signal, siginfo_t *info, void *context);

#endif
