/* The CPUPROFILE variables. A bad value gives a warning, and the default applies. */
#ifndef CPUPROF_PRELOAD_ENVIRONMENT_H
#define CPUPROF_PRELOAD_ENVIRONMENT_H

#include "sampler/session.h"
#include "sampler/warning.h"

/* NULL if the variable is unset or empty, and always in a set-uid program. */
const char *environment_text(const char *name);

int64_t environment_number(const char *name, int64_t least, int64_t most, int64_t fallback);
bool environment_flag(const char *name, bool fallback);

/* Reads CPUPROFILE_CLOCK and CPUPROFILE_REALTIME. */
enum session_clock environment_clock(void);

struct session_options environment_session_options(void);

#endif
