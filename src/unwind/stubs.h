/* Recognizes PLT entries for which the linker wrote no CFI, as lld and mold do not. */
#ifndef CPUPROF_UNWIND_STUBS_H
#define CPUPROF_UNWIND_STUBS_H

#include "signal/rule.h"

#include <stdbool.h>

enum { STUB_SIZE = 16 };

/* Whether these bytes, from an aligned address, are a PLT entry; if so, *rule covers them all. */
bool stub_rule(const uint8_t code[STUB_SIZE], struct rule *rule);

#endif
