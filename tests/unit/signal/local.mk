EXTRA_DIST += tests/unit/signal/ring_races.sh
TESTS += tests/unit/signal/ring_races.sh

check_PROGRAMS += tests/unit/signal/test_ring
TESTS += tests/unit/signal/test_ring
tests_unit_signal_test_ring_CFLAGS = $(TEST_CFLAGS)
tests_unit_signal_test_ring_LDADD = libsignal.la $(CMOCKA_LIBS)
tests_unit_signal_test_ring_SOURCES = tests/unit/signal/test_ring.c

check_PROGRAMS += tests/unit/signal/test_stack
TESTS += tests/unit/signal/test_stack
tests_unit_signal_test_stack_CFLAGS = $(TEST_CFLAGS)
tests_unit_signal_test_stack_LDADD = libsignal.la $(CMOCKA_LIBS)
tests_unit_signal_test_stack_SOURCES = tests/unit/signal/test_stack.c

check_PROGRAMS += tests/unit/signal/test_step
TESTS += tests/unit/signal/test_step
tests_unit_signal_test_step_CFLAGS = $(TEST_CFLAGS)
tests_unit_signal_test_step_LDADD = libsignal.la $(CMOCKA_LIBS)
tests_unit_signal_test_step_SOURCES = tests/unit/signal/test_step.c

check_PROGRAMS += tests/unit/signal/test_weight
TESTS += tests/unit/signal/test_weight
tests_unit_signal_test_weight_CFLAGS = $(TEST_CFLAGS)
tests_unit_signal_test_weight_LDADD = libsignal.la $(CMOCKA_LIBS)
tests_unit_signal_test_weight_SOURCES = tests/unit/signal/test_weight.c

check_PROGRAMS += tests/unit/signal/test_pace
TESTS += tests/unit/signal/test_pace
tests_unit_signal_test_pace_CFLAGS = $(TEST_CFLAGS)
tests_unit_signal_test_pace_LDADD = libsignal.la $(CMOCKA_LIBS)
tests_unit_signal_test_pace_SOURCES = tests/unit/signal/test_pace.c

check_PROGRAMS += tests/unit/signal/test_cfi
TESTS += tests/unit/signal/test_cfi
tests_unit_signal_test_cfi_CFLAGS = $(TEST_CFLAGS)
tests_unit_signal_test_cfi_LDADD = libsignal.la $(CMOCKA_LIBS)
tests_unit_signal_test_cfi_SOURCES = tests/unit/signal/test_cfi.c
