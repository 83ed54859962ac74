/* Fetches debug files from the servers in DEBUGINFOD_URLS. */
#ifndef CPUPROF_CLI_DEBUGINFOD_H
#define CPUPROF_CLI_DEBUGINFOD_H

#include "base/buffer.h"
#include "profile/profile.h"

#define DEBUGINFOD_LIBRARY "libdebuginfod.so.1"

bool debuginfod_is_wanted(void);

/* Fetches the files of the modules that lack a name, and with `wants_lines` of those that have no
 * lines, unless the colon-separated `folders` (or NULL) or the system have them. If it got any, it
 * returns the folder that holds them, which lasts until the next call; otherwise NULL. Failures are
 * only warned of. All calls together take at most DEBUGINFOD_MAXTIME seconds. */
const char *debuginfod_fetch(const struct profile *profile, bool wants_lines, const char *folders);

#endif
