/* Shows a page in the user's browser. */
#ifndef CPUPROF_CLI_RECORD_BROWSER_H
#define CPUPROF_CLI_RECORD_BROWSER_H

#include <signal.h>

/* Starts the program that BROWSER names, or else xdg-open, with `mask` as its signal mask, and does
 * not wait for a browser to close. A failure is only a warning, since the page has been written. */
void browser_open(const char *path, const sigset_t *mask);

#endif
