libengine_la_SOURCES += \
	src/process/actions.c src/process/actions.h \
	src/process/collector.c src/process/collector.h \
	src/process/gate.c src/process/gate.h \
	src/process/lifecycle.h \
	src/process/masks.c src/process/masks.h \
	src/process/next.c src/process/next.h \
	src/process/own_thread.c src/process/own_thread.h \
	src/process/profiler.c src/process/profiler.h \
	src/process/self.h \
	src/process/settings.c src/process/settings.h \
	src/process/task_files.c src/process/task_files.h \
	src/process/task_limit.c src/process/task_limit.h \
	src/process/warning.c src/process/warning.h

# Its table names the entries too.
libentry_la_SOURCES += src/process/lifecycle.c
