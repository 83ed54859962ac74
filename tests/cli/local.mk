TESTS += tests/cli/naming.sh tests/cli/reports.sh
EXTRA_DIST += tests/cli/naming.sh tests/cli/reports.sh

TESTS += tests/cli/advice.sh tests/cli/debuginfod.sh tests/cli/drop_frames.sh tests/cli/perf_script.sh
EXTRA_DIST += tests/cli/advice.sh tests/cli/debuginfod.sh tests/cli/drop_frames.sh \
	tests/cli/perf_script.sh tests/cli/perf_inputs

TESTS += tests/cli/diff.sh tests/cli/doctor.sh tests/cli/record.sh
EXTRA_DIST += tests/cli/diff.sh tests/cli/doctor.sh tests/cli/record.sh tests/cli/filtered.c \
	tests/cli/on_terminal.py

TESTS += tests/cli/record_kinds.sh
EXTRA_DIST += tests/cli/record_kinds.sh tests/cli/kinds_host.c

TESTS += tests/cli/record_tree.sh
EXTRA_DIST += tests/cli/record_tree.sh tests/cli/tree_host.c

TESTS += tests/cli/attach.sh tests/cli/record_outside.sh
EXTRA_DIST += tests/cli/attach.sh tests/cli/record_outside.sh tests/cli/attach_host.c

TESTS += tests/cli/many_stacks.sh
EXTRA_DIST += tests/cli/many_stacks.sh tests/cli/many_stacks_host.c

TESTS += tests/cli/time.sh
EXTRA_DIST += tests/cli/time.sh tests/cli/requests_host.c tests/cli/timed_profile.py \
	tests/fixtures/timeline.prof

TESTS += tests/cli/views.sh
EXTRA_DIST += tests/cli/views.sh tests/cli/modes_host.c
