/* gperftools' functions for reading the calling thread's stack, as cpuprof's libprofiler provides
 * them. They need no frame pointers and no running profile, keep errno, and are safe in a signal
 * handler, where the stack goes on into the interrupted code. */
#ifndef CPUPROF_GPERFTOOLS_STACKTRACE_H
#define CPUPROF_GPERFTOOLS_STACKTRACE_H

/* The functions have C++ linkage. C reaches them by their mangled names. */
#ifdef __cplusplus
#define CPUPROF_MANGLED(name)
#else
#define CPUPROF_MANGLED(name) __asm__(name)
#endif

/* Stores up to `max_depth` addresses, innermost first and without the first `skip_count`, and
 * returns how many. The first address is in the caller. Each is a return address, except that of an
 * instruction which a signal interrupted. */
int GetStackTrace(void **addresses, int max_depth, int skip_count)
    CPUPROF_MANGLED("_Z13GetStackTracePPvii");

/* Also stores in sizes[i] how many bytes of stack the function at addresses[i] uses. A size is 0 if
 * it is not known, as for the outermost frame and for the frame of a signal. */
int GetStackFrames(void **addresses, int *sizes, int max_depth, int skip_count)
    CPUPROF_MANGLED("_Z14GetStackFramesPPvPiii");

/* The same two for a signal handler. `ucontext` is its third argument, or NULL. The stack still
 * starts in the caller, so a handler skips 2 frames to start at the interrupted instruction. */
int GetStackTraceWithContext(void **addresses, int max_depth, int skip_count, const void *ucontext)
    CPUPROF_MANGLED("_Z24GetStackTraceWithContextPPviiPKv");
int GetStackFramesWithContext(void **addresses, int *sizes, int max_depth, int skip_count,
                              const void *ucontext)
    CPUPROF_MANGLED("_Z25GetStackFramesWithContextPPvPiiiPKv");

#undef CPUPROF_MANGLED

#endif
