/* Reduces a profile to what the formats that know only names can hold. */
#ifndef CPUPROF_FORMAT_FLATTEN_H
#define CPUPROF_FORMAT_FLATTEN_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* Appends what stands for the name of a location that has none: "[module]", or else its address. */
void flatten_append_unnamed(const struct profile *profile, const struct location *location,
                            struct buffer *out);

/* In *out, which the caller owns, each location is one named function, with a file and a start
 * line. Inlined calls are frames, no stack is empty, and the only label is the thread. Fails with
 * -EINVAL if the profile has no type, or a negative value of its default type.
 * *moved, which the caller owns too, tells for each sample which one it became a part of. */
int flatten(const struct profile *profile, struct profile **out, uint32_t **moved,
            struct error *error);

#endif
