# These build their own programs, since the compiler's flags are what they test.
SYMBOLS_TESTS = tests/symbols/agreement.sh tests/symbols/damage.sh tests/symbols/fallbacks.sh \
	tests/symbols/forms.sh tests/symbols/later.sh tests/symbols/scopes.sh
TESTS += $(SYMBOLS_TESTS)
EXTRA_DIST += $(SYMBOLS_TESTS) tests/symbols/addresses.py tests/symbols/damage.py \
	tests/symbols/frames.awk tests/symbols/nest.h tests/symbols/nest.rs tests/symbols/nest_main.c \
	tests/symbols/nest_work.c tests/symbols/subjects.sh tests/symbols/symbols.sh \
	tests/symbols/symbolize.c tests/symbols/templates.cc tests/symbols/watchful_host.c \
	tests/symbols/wire.py tests/symbols/scopes.cc
