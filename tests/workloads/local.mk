check_LTLIBRARIES += tests/workloads/cpu_meter.la
tests_workloads_cpu_meter_la_SOURCES = tests/workloads/cpu_meter.c
tests_workloads_cpu_meter_la_CFLAGS = $(TEST_CFLAGS)
tests_workloads_cpu_meter_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

TESTS += tests/workloads/real_programs.sh tests/workloads/unharmed.sh
EXTRA_DIST += tests/workloads/judge.awk tests/workloads/real_programs.sh \
	tests/workloads/unharmed.sh tests/workloads/workloads.sh
