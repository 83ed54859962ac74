#ifndef CPUPROF_SIGNAL_OTHER_STACK_H
#define CPUPROF_SIGNAL_OTHER_STACK_H

#include <stdint.h>

typedef void other_stack_function(void *first, const void *second, const void *third);

/* Calls the function with the stack pointer at `top`. Signals must be blocked. */
__attribute__((visibility("hidden"))) void other_stack_call(void *first, const void *second,
                                                            const void *third,
                                                            other_stack_function *function,
                                                            uintptr_t top);

#endif
