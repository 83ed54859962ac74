# `make bench` runs each of BENCHMARKS in turn, and fails if any missed a target. A benchmark is a
# program or a script that prints its ratios against a peer; race.h does that for programs.
BENCHMARKS =
BENCH_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -I$(srcdir)/tests
RACE_FILES = bench/race.c bench/race.h

BENCHMARKS += bench/walk
EXTRA_PROGRAMS += bench/walk
CLEANFILES += bench/walk
bench_walk_CFLAGS = $(BENCH_CFLAGS) -fomit-frame-pointer
bench_walk_LDADD = libengine.la libcore.la
bench_walk_SOURCES = bench/walk.c $(RACE_FILES)

.PHONY: bench
bench: $(BENCHMARKS) | all
	@export SRCDIR='$(abs_srcdir)' BUILDDIR='$(abs_builddir)' \
		CPUPROFILE_MODULE_DIR='$(abs_builddir)/.libs'; \
	status=0; for benchmark in $^; do $$benchmark || status=1; done; exit $$status
