#ifndef CPUPROF_UNWIND_GO_H
#define CPUPROF_UNWIND_GO_H

/* At load: fills in go_table, if the main program has one. */
void go_find_table(void);

#endif
