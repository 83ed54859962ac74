/* How a profile holds a Python frame: no mapping or address, and one line, whose function has a
 * system name that begins with PYTHON_PREFIX. */
#ifndef CPUPROF_PROFILE_PYTHON_H
#define CPUPROF_PROFILE_PYTHON_H

#include "profile/profile.h"

#define PYTHON_PREFIX "py::"

/* As profile_add_location. */
int python_location_add(struct profile *profile, const char *name, const char *file,
                        uint32_t first_line, uint32_t line);

/* Other profilers' Python functions are known by their files: "x.py", or one like "<string>". */
bool python_is_function(const struct profile *profile, const struct function *function);
bool python_is_location(const struct profile *profile, const struct location *location);

#endif
