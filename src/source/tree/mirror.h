#ifndef CPUPROF_SOURCE_TREE_MIRROR_H
#define CPUPROF_SOURCE_TREE_MIRROR_H
/* Keeps a copy of each site's counters in the channel, so that they outlive the process. No
 * function does anything unless the channel's reader wants this kind. */

#include "source/sites.h"

/* Under the lock of `sites`, after a change of the site's values. */
void mirror_site(struct sites *sites, struct site *site);
/* For an event that has no stack. It takes no lock. */
void mirror_lost(const struct sites *sites, uint8_t tag, const double values[COUNTED_VALUES]);
/* For a comment that collect/counted.h tells from those of the timed profile. It takes no lock, and
 * returns whether the comment was sent. */
bool mirror_comment(enum kind kind, const char *text);

#endif
