TESTS += tests/hosts/judge_test.sh tests/hosts/runner_test.sh
EXTRA_DIST += tests/hosts

# Each source file here is the test tests/hosts/NAME, so a new host needs no line.
HOST_FILES = $(wildcard $(srcdir)/tests/hosts/*.c $(srcdir)/tests/hosts/*.cc)
HOST_NAMES = $(sort $(basename $(notdir $(HOST_FILES))))

# These allocate, lock, fork and exit at the worst moments. Each runs again with both wrapper
# libraries, as the test tests/hosts/wrapped/NAME.
WRAPPED_HOST_NAMES = address_sanitizer api_race_fork c11_threads cancel_threads coroutines \
	cxx_exceptions dlopen_storm exec_after_work exit_in_malloc exit_race exit_while_busy \
	fork_anywhere fork_child fork_handler_lock fork_storm jemalloc_profiling longjmp_handler \
	low_limits main_thread_exit phdr_storm plugin_cleanup process_limit raw_clone short_threads \
	small_stack spawn_children thread_sanitizer

# The eval hides these names from automake, which would take them for programs to build.
HOST_TESTS = $(addprefix tests/hosts/,$(HOST_NAMES) $(addprefix wrapped/,$(WRAPPED_HOST_NAMES)))
$(eval TESTS += $(HOST_TESTS))

RUN_HOST = $(MKDIR_P) $(@D); $(am__tty_colors); $(AM_TESTS_ENVIRONMENT) $(LOG_DRIVER) \
	--test-name $(basename $@) --log-file $@ --trs-file $(basename $@).trs \
	--color-tests $$am__color_tests -- bash $(srcdir)/tests/hosts/run.sh

$(addsuffix .log,$(HOST_TESTS)):
	@$(RUN_HOST) $(if $(findstring /wrapped/,$@),--wrapped) $(basename $(@F))
