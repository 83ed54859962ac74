/* Profiles for the tests of formats and reports. A failure to build one fails the test. */
#ifndef CPUPROF_TESTS_UNIT_FORMAT_EXAMPLE_H
#define CPUPROF_TESTS_UNIT_FORMAT_EXAMPLE_H

#include "base/buffer.h"
#include "profile/profile.h"
#include "support/random.h"

/* An empty CPU profile with one mapping, /opt/app at 0x1000. */
struct profile *example_create(void);

/* Adds one sample of `ns`. `names` is root first, split at '>'; `thread` may be NULL. */
void example_add(struct profile *profile, const char *names, const char *thread, int64_t ns);

/* Adds main > outer > inner, the last two in one location, and main > a nameless address. */
void example_add_mapped(struct profile *profile, int64_t inlined_ns, int64_t nameless_ns);

/* Adds `count` samples, each of one of `variety` stacks. */
void example_add_random(struct profile *profile, struct random *random, int count, int variety);

/* Checks the text of a buffer, and frees it. */
void example_expect_text(struct buffer *buffer, const char *expected);

#endif
