/* cpuprof list --asm: instructions with what each cost, between their source lines. */
#ifndef CPUPROF_CLI_LIST_ASM_H
#define CPUPROF_CLI_LIST_ASM_H

#include "cli/command.h"
#include "profile/profile.h"

/* `chosen` is by function. Returns an exit status. */
int list_asm_print(const struct arguments *arguments, const struct profile *profile,
                   const bool *chosen);

#endif
