/* The signal mask as the host sees it.
 *
 * A thread that blocks SIGPROF along with everything else has no use for that signal, so we keep it
 * open and only report it blocked. Once the host has a handler for SIGPROF, or has been sent one,
 * its masks are real. A thread that blocks SIGPROF then yields: its timer stops until it opens the
 * signal again, so that none of our signals is left pending for the host to take. */
#ifndef CPUPROF_PROCESS_MASKS_H
#define CPUPROF_PROCESS_MASKS_H

#include <signal.h>

/* sigprocmask or pthread_sigmask, whichever `next` is. Safe in a signal handler and after vfork. */
int masks_change(int (*next)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set,
                 sigset_t *before);

/* Makes real what a new image would inherit of SIGPROF: that it is blocked, or ignored. The result
 * is for masks_conceal_again, should the exec fail. */
unsigned masks_reveal_for_exec(void);
void masks_conceal_again(unsigned revealed);

#endif
