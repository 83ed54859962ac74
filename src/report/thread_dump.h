/* A stack dump as text: a paragraph for each thread, innermost call first. */
#ifndef CPUPROF_REPORT_THREAD_DUMP_H
#define CPUPROF_REPORT_THREAD_DUMP_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* Appends the text, without a terminator. Returns 0 or -ENOMEM. */
int thread_dump_write(const struct profile *profile, struct buffer *out, struct error *error);

#endif
