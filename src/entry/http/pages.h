/* The answers that are not profiles. Each appends to `out`, which the caller checks. */
#ifndef CPUPROF_ENTRY_HTTP_PAGES_H
#define CPUPROF_ENTRY_HTTP_PAGES_H

#include "base/buffer.h"
#include "base/error.h"

void http_page_index(const char *link_base, struct buffer *out);

/* The arguments, with zero bytes between them. */
int http_page_cmdline(struct buffer *out, struct error *error);

/* Names those of a list of addresses that lie in a module's code. They are only compared, never
 * read from. A bad list is -EINVAL. */
int http_page_symbols(const struct buffer *list, struct buffer *out, struct error *error);

#endif
