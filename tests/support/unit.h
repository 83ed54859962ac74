/* cmocka, after the headers that it needs. */
#ifndef CPUPROF_TESTS_SUPPORT_UNIT_H
#define CPUPROF_TESTS_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/skip.h"

/* Opens a test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
