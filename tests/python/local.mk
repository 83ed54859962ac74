TESTS += tests/python/frames.sh
EXTRA_DIST += tests/python/frames.sh tests/python/embedding_host.c tests/python/job.py \
	tests/python/judge.py tests/python/layout.c tests/fixtures/python.prof

check_PROGRAMS += tests/python/chain_test
TESTS += tests/python/chain_test
tests_python_chain_test_CFLAGS = $(TEST_CFLAGS)
tests_python_chain_test_LDADD = libsignal.la $(UNIT_LIBS)
