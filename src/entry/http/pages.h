/* The answers that are text for people. Each appends to `out`, which the caller checks. */
#ifndef CPUPROF_ENTRY_HTTP_PAGES_H
#define CPUPROF_ENTRY_HTTP_PAGES_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* Whether the heap routes give jemalloc's profile. If so, and unless it is NULL, *is_sampling says
 * whether jemalloc is sampling now. This and the index call the loader. */
bool http_heap_is_jemallocs(bool *is_sampling);

void http_page_index(const char *link_base, struct buffer *out);

/* The heap text that pprof reads, with each stack's names in comments after it, as Go gives it. */
int http_page_heap(const struct profile *profile, struct buffer *out, struct error *error);

/* The arguments, with zero bytes between them. */
int http_page_cmdline(struct buffer *out, struct error *error);

/* Names those of a list of addresses that lie in a module's code. They are only compared, never
 * read from. A bad list is -EINVAL. */
int http_page_symbols(const struct buffer *list, struct buffer *out, struct error *error);

#endif
