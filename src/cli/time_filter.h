/* The filters that choose among a profile's events and spans: --slower-than, --span, and
 * --label thread_id=N. */
#ifndef CPUPROF_CLI_TIME_FILTER_H
#define CPUPROF_CLI_TIME_FILTER_H

#include "cli/command.h"
#include "profile/profile.h"

bool time_filter_is_given(const struct arguments *arguments);

/* Whether this --label is one for time_filter_apply, and not about a sample's own labels. */
bool time_filter_takes_label(const struct profile *profile, const char *demand);

/* Sets *has_cut if samples may have been left with zeros. Returns an exit status. */
int time_filter_apply(const struct arguments *arguments, struct profile *profile, bool *has_cut);

#endif
