/* Says what would give names to a profile, much of which has none. */
#ifndef CPUPROF_CLI_ADVICE_H
#define CPUPROF_CLI_ADVICE_H

#include "cli/gaps.h"

/* Whether so much of the profile is unnamed in this module that advice_print would speak of it. */
bool advice_is_due(const struct gaps *gaps, size_t module);

/* Writes a line to stderr for each cause, but none twice. Returns whether it found one. */
bool advice_print(const struct profile *profile);

#endif
