/* libprofiler.so.0: gperftools' functions that read the caller's stack. */
#include "cpuprof/gperftools/stacktrace.h"

#include "base/export.h"
#include "entry/gperftools/link.h"

#include <stddef.h>

EXPORT struct gperftools_stack_link GPERFTOOLS_STACK_LINK;

/* It is always inlined, so the return address is that of the exported function. */
static inline __attribute__((always_inline)) int
get_stack(void **addresses, int *sizes, int max_depth, int skip_count, const void *ucontext) {
  if (GPERFTOOLS_STACK_LINK.get == NULL || addresses == NULL || max_depth <= 0)
    return 0;
  return GPERFTOOLS_STACK_LINK.get(&(struct gperftools_stack_request){
      addresses, sizes, max_depth, skip_count, ucontext, __builtin_return_address(0)});
}

EXPORT int ProfilerGetStackTrace(void **addresses, int max_depth, int skip_count,
                                 const void *ucontext) {
  return get_stack(addresses, NULL, max_depth, skip_count, ucontext);
}

EXPORT int GetStackTrace(void **addresses, int max_depth, int skip_count) {
  return get_stack(addresses, NULL, max_depth, skip_count, NULL);
}

EXPORT int GetStackFrames(void **addresses, int *sizes, int max_depth, int skip_count) {
  return get_stack(addresses, sizes, max_depth, skip_count, NULL);
}

EXPORT int GetStackTraceWithContext(void **addresses, int max_depth, int skip_count,
                                    const void *ucontext) {
  return get_stack(addresses, NULL, max_depth, skip_count, ucontext);
}

EXPORT int GetStackFramesWithContext(void **addresses, int *sizes, int max_depth, int skip_count,
                                     const void *ucontext) {
  return get_stack(addresses, sizes, max_depth, skip_count, ucontext);
}
