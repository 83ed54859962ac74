check_PROGRAMS += tests/truth/truth
tests_truth_truth_SOURCES = tests/truth/truth.c
tests_truth_truth_CFLAGS = $(TEST_CFLAGS)
TESTS += tests/truth/accuracy.sh
EXTRA_DIST += tests/truth/accuracy.sh tests/truth/measure.sh
EXTRA_DIST += tests/truth/in_step.c
