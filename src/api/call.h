/* What every exported function does around its work: it cannot be cancelled halfway, it leaves
 * errno as it was, and its failure becomes the thread's last error. */
#ifndef CPUPROF_API_CALL_H
#define CPUPROF_API_CALL_H

#include "api/export.h"
#include "base/error.h"

struct call {
  struct error error;
  int saved_errno, cancel_state;
};

void call_begin(struct call *call);

/* Returns `result`, or 0 if that is positive. */
int call_end(struct call *call, int result);

/* Sets the last error of a call that needs no call_begin, and returns -code. */
int call_refuse(int code, const char *message);

#endif
