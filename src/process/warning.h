/* The one way in which the library prints, from any thread. */
#ifndef CPUPROF_PROCESS_WARNING_H
#define CPUPROF_PROCESS_WARNING_H

#include "base/error.h"

/* Writes the text to the host's stderr as it is. */
void tell_user(const char *line);

/* Writes "cpuprof: ", the message and a newline to stderr, in one piece. */
void warn_user(const struct error *error);

#endif
