EXTRA_DIST += tests/support/driver.sh tests/support/random.h tests/support/skip.h \
	tests/support/unit.h

# For a test that makes allocations fail: see allocation.h.
ALLOCATION_FILES = tests/support/allocation.c tests/support/allocation.h
ALLOCATION_WRAP = -Wl,--wrap=memory_alloc -Wl,--wrap=memory_resize -Wl,--wrap=memory_free
