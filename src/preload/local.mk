libsurface_la_SOURCES += \
	src/preload/checkpoint.c src/preload/checkpoint.h \
	src/preload/cpu_file.c src/preload/cpu_file.h \
	src/preload/destination.c src/preload/destination.h \
	src/preload/environment.c src/preload/environment.h \
	src/preload/gperftools.c src/preload/gperftools.h src/api/gperftools_link.h \
	src/preload/gperftools_file.c src/preload/gperftools_file.h \
	src/preload/http_endpoint.c src/preload/http_endpoint.h \
	src/preload/lifetime.c src/preload/lifetime.h \
	src/preload/lineage.c src/preload/lineage.h \
	src/preload/probe_files.c src/preload/probe_files.h \
	src/preload/profile_file.c src/preload/profile_file.h \
	src/preload/sample_filter.c src/preload/sample_filter.h \
	src/preload/window_files.c src/preload/window_files.h \
	src/preload/wrap_exits.c \
	src/preload/wrap_privileges.c \
	src/preload/wrap_signals.c \
	src/preload/wrap_threads.c
