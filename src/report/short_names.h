/* Shortens the names of C++ and Rust functions for people, as in `std::vector<...>::push_back`.
 *
 * Template arguments and parameters become "...". Functions that would then share a name get more
 * of those back, and if that is too long, a tag such as ` #3fa2`. So figures never merge. */
#ifndef CPUPROF_REPORT_SHORT_NAMES_H
#define CPUPROF_REPORT_SHORT_NAMES_H

#include "base/buffer.h"
#include "profile/profile.h"

#define SHORT_NAME_GAP "..."
enum { SHORT_NAME_MOST_LEVELS = 4 };

/* Appends the name with `levels` of its brackets left open. */
void short_name_write(const char *name, unsigned levels, struct buffer *out);

/* The tag that the function of this full name may get, with its terminator. */
enum { SHORT_NAME_TAG_SIZE = sizeof " #3fa2" };
void short_name_tag(const char *name, char tag[SHORT_NAME_TAG_SIZE]);

/* False if short_names_apply would surely change nothing. */
bool short_names_are_needed(const struct profile *profile);

/* Renames functions in place, and sets their `full_name`. `other` is NULL, or a profile to be
 * compared with the first, which gets the same names. Returns 0 or a negative errno value. */
int short_names_apply(struct profile *profile, struct profile *other);

#endif
