/* Puts our handlers in the place of the host's signal actions, without the host seeing it. */
#ifndef CPUPROF_PROCESS_ACTIONS_H
#define CPUPROF_PROCESS_ACTIONS_H

#include <signal.h>
#include <stdbool.h>

/* From now on, and for good, we stand in for this signal's action: for SIGPROF always, and for
 * another signal whenever its default action could end the process. Returns 0 or -errno. */
int actions_watch(int signal);

bool actions_is_watched(int signal);

/* sigaction, as the host should see it, for a watched signal. Safe in a signal handler. A child
 * that shares or has copied our memory without fork is not `is_owner`, and gets what it asks for.
 */
int actions_exchange(int signal, const struct sigaction *action, struct sigaction *before,
                     bool is_owner);

/* If the host ignores SIGPROF, makes that real until the next actions_watch, and returns true. */
bool actions_reveal_ignored_sigprof(void);

/* False once the host has replaced our SIGPROF handler behind the wrappers. */
bool actions_have_sigprof(void);

void actions_lock(void);
void actions_unlock(void);

#endif
