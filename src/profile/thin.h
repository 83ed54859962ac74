/* Makes room in a profile of time by giving up rare stacks, and no callers.
 *
 * Rare stacks that have the same labels and end in the same function are merged, those with the
 * most callers in common first. One of them is drawn, with a chance in proportion to its value, and
 * takes the values of all. So every stack that remains is whole and was really seen. The total, and
 * the self value of each function under each set of labels, stay exact. Any other sum, such as that
 * of a caller or a line, is right on average, as if rare stacks had been sampled less often.
 *
 * If there are too many such groups, stacks that end in different functions are merged too. Labels
 * are never mixed. A comment in the profile says what was done. */
#ifndef CPUPROF_PROFILE_THIN_H
#define CPUPROF_PROFILE_THIN_H

#include "profile/profile.h"

/* Gives up at least a quarter of the samples and of their frames, judged by the default type, and
 * the locations that no sample then needs. The samples that remain share their callers. A location
 * that has no lines yet counts as a function of its own. No stack may be deeper than
 * PROFILE_MAX_SHARED_DEPTH.
 *
 * `moved` has room for an index for each sample, and is told which sample has its values and
 * events now.
 * Returns 0; or, with the samples unchanged, -ENOMEM, or -ENOSPC if too few can be merged. */
int profile_thin(struct profile *profile, uint64_t seed, uint32_t *moved);

/* Whether it is one of the comments that say so. */
bool thin_is_comment(const char *comment);

#endif
