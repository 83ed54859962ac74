/* The formats that are reports rather than data. */
#ifndef CPUPROF_REPORT_RENDER_H
#define CPUPROF_REPORT_RENDER_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* Appends the table by function for the default sample type: a heading with the total and the
 * profile's comments, then every function by falling self value. */
int render_table(const struct profile *profile, struct buffer *out, struct error *error);

#endif
