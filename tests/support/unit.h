/* cmocka, after the headers that it needs. */
#ifndef CPUPROF_TESTS_SUPPORT_UNIT_H
#define CPUPROF_TESTS_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/skip.h"

/* A failed assertion leaves the test by longjmp, which the static analyser cannot see. */
#ifdef __clang_analyzer__
#undef assert_non_null
#define assert_non_null(pointer) ((pointer) ? (void)0 : __builtin_trap())
#endif

/* Opens a test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
