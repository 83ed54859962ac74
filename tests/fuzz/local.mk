# scripts/fuzz finds and builds the targets, so a new one needs no line here.
TESTS += tests/fuzz/briefly.sh
EXTRA_DIST += tests/fuzz

FUZZ_SECONDS = 60
fuzz:
	FUZZ_DIR='$(abs_builddir)/fuzz' $(srcdir)/scripts/fuzz $(FUZZ_TARGET) $(FUZZ_SECONDS)

distclean-local: clean-fuzz
clean-fuzz:
	rm -rf fuzz
