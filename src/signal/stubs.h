/* Recognizes PLT entries for which the linker wrote no CFI, as lld and mold do not. */
#ifndef CPUPROF_SIGNAL_STUBS_H
#define CPUPROF_SIGNAL_STUBS_H

#include "signal/rule.h"

#include <stddef.h>

enum { STUB_SIZE = 16 };

/* The rule at `offset` in these bytes, which are from an aligned address. It is RULE_GUESS unless
 * they are a PLT's entry or its header for lazy binding. */
struct rule stub_rule(const uint8_t code[STUB_SIZE], size_t offset);

#endif
