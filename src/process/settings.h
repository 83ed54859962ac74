/* The CPUPROFILE variables. A bad value gives a warning, and the default applies. */
#ifndef CPUPROF_PROCESS_SETTINGS_H
#define CPUPROF_PROCESS_SETTINGS_H

#include "base/environment.h"
#include "collect/session.h"
#include "process/warning.h"

int64_t environment_number(const char *name, int64_t least, int64_t most, int64_t fallback);
bool environment_flag(const char *name, bool fallback);

/* Reads CPUPROFILE_CLOCK and CPUPROFILE_REALTIME. */
enum session_clock environment_clock(void);

struct session_options environment_session_options(void);

#endif
