check_PROGRAMS += tests/unwind/test_walk
TESTS += tests/unwind/test_walk
tests_unwind_test_walk_CFLAGS = $(TEST_CFLAGS)
tests_unwind_test_walk_LDADD = libengine.la $(UNIT_LIBS)
tests_unwind_test_walk_SOURCES = tests/unwind/test_walk.c tests/unwind/own_stack.h

TESTS += tests/unwind/single_step.sh tests/unwind/every_row.sh
EXTRA_DIST += tests/unwind/single_step.sh tests/unwind/every_row.sh tests/unwind/subject.c
if HAVE_UNWIND
check_PROGRAMS += tests/unwind/stepper tests/unwind/every_row
endif
tests_unwind_stepper_CFLAGS = $(TEST_CFLAGS) $(UNWIND_CFLAGS)
tests_unwind_stepper_LDADD = libengine.la libcore.la $(UNWIND_LIBS)
tests_unwind_stepper_SOURCES = tests/unwind/stepper.c
tests_unwind_every_row_CFLAGS = $(TEST_CFLAGS) $(UNWIND_CFLAGS)
tests_unwind_every_row_LDADD = libengine.la libcore.la $(UNWIND_LIBS)
tests_unwind_every_row_SOURCES = tests/unwind/every_row.c

TESTS += tests/unwind/without_cfi.sh
EXTRA_DIST += tests/unwind/without_cfi.sh tests/unwind/works.c tests/unwind/assembly.S
check_PROGRAMS += tests/unwind/shadow
tests_unwind_shadow_CFLAGS = $(TEST_CFLAGS)
tests_unwind_shadow_LDADD = libengine.la libcore.la
tests_unwind_shadow_SOURCES = tests/unwind/shadow.c
