/* Tells apart the C++, Rust and Python functions that share a name, for reports, which go by names.
 *
 * An overload gets its parameters, as in `scale(double)`. A function whose parameters are not
 * known, such as a Rust closure, gets the line where it begins: `scale (line 12)`. A name that only
 * one function has stays as it is. */
#ifndef CPUPROF_SYMBOL_OVERLOADS_H
#define CPUPROF_SYMBOL_OVERLOADS_H

#include "profile/profile.h"

/* False if overloads_separate would surely change nothing. */
bool overloads_exist(const struct profile *profile);

/* Renames functions in place; their indexes stay. `other` is NULL, or a profile to be compared with
 * the first. The two then get the same names, and no lines are used, since those move from one
 * build to the next. Returns 0 or a negative errno value. */
int overloads_separate(struct profile *profile, struct profile *other);

#endif
