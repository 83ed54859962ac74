#ifndef CPUPROF_SOURCE_COMMENT_H
#define CPUPROF_SOURCE_COMMENT_H
/* Comments on a timed profile, which may be made here or by the reader of a channel. */

#include "collect/session.h"

/* On the collector. True if the comment is new. */
bool comment_on(struct session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
