/* Recognizes PLT entries for which the linker wrote no CFI, as lld and mold do not. */
#ifndef CPUPROF_UNWIND_STUBS_H
#define CPUPROF_UNWIND_STUBS_H

#include "signal/rule.h"

#include <stdbool.h>
#include <stddef.h>

enum { STUB_SIZE = 16 };

/* Whether these bytes, from an aligned address, are a PLT entry; if so, *rule covers them all. */
bool stub_rule(const uint8_t code[STUB_SIZE], struct rule *rule);

/* If these bytes are the PLT's lazy-binding header, returns the offset at which rules[1] takes over
 * from rules[0]. Otherwise 0. */
size_t stub_header_rules(const uint8_t code[STUB_SIZE], struct rule rules[2]);

#endif
