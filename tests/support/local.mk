EXTRA_DIST += tests/support/random.h tests/support/unit.h

# For a test that makes allocations fail: see allocation.h.
ALLOCATION_SOURCES = tests/support/allocation.c tests/support/allocation.h
ALLOCATION_LDFLAGS = -Wl,--wrap=memory_alloc -Wl,--wrap=memory_resize -Wl,--wrap=memory_free
