/* The table of Python's functions in record's summary, with the libraries that each called. */
#ifndef CPUPROF_CLI_RECORD_SUMMARY_PYTHON_H
#define CPUPROF_CLI_RECORD_SUMMARY_PYTHON_H

#include "base/buffer.h"
#include "profile/profile.h"

/* Nothing for a profile with little Python. True if this is most of the profile. */
bool summary_put_python(struct buffer *text, struct profile *profile, int64_t total,
                        const char *unit);

#endif
