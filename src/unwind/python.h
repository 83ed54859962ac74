#ifndef CPUPROF_UNWIND_PYTHON_H
#define CPUPROF_UNWIND_PYTHON_H

/* At load: has stacks get Python's frames from now on. */
void python_enable(void);

#endif
