/* Keeps the samples that --focus, --ignore, --thread, --label and those of time_filter.h ask
 * for. */
#ifndef CPUPROF_CLI_FILTER_H
#define CPUPROF_CLI_FILTER_H

#include "cli/command.h"
#include "profile/profile.h"

#include <regex.h>

/* A name matches if it holds the text as typed, so that `operator()` needs no quoting, or else the
 * text as an extended regular expression. Text in square brackets, such as `[lost]`, and text that
 * has `()` or `++` or is no valid expression, are only taken as typed. A name also matches if
 * its short form holds the text. */
struct pattern {
  const char *text;
  bool is_expression, may_be_short;
  regex_t expression;
};

void pattern_compile(struct pattern *pattern, const char *text);
bool pattern_matches(const struct pattern *pattern, const char *name);
void pattern_free(struct pattern *pattern);

/* Applies the filters, if there are any: replaces *profile with the samples that pass, and adds a
 * comment that says how much was kept. Returns an exit status. */
int filter_apply(const struct arguments *arguments, struct profile **profile);

#endif
