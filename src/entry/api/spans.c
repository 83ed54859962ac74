/* Spans. These run on every request of a service, so success skips call_begin. */
#include "source/spans/spans.h"
#include "cpuprof.h"
#include "entry/api/call.h"

#include <errno.h>

_Static_assert(CPUPROF_MAX_SPAN_DEPTH == SPANS_MAX_DEPTH &&
                   CPUPROF_MAX_SPAN_NAME == SPAN_NAME_SIZE - 1,
               "the header states the engine's limits");

EXPORT int cpuprof_span_begin(const char *name) {
  if (name == NULL || name[0] == '\0')
    return call_refuse(EINVAL, "a span needs a name that is not NULL or empty");
  spans_begin(name);
  return 0;
}

EXPORT int cpuprof_span_end(void) {
  return spans_end() ? 0
                     : call_refuse(ESRCH, "this thread has no open span: a span ends on the thread "
                                          "where it began, and only once");
}
