libsurface_la_SOURCES += \
	src/api/call.c src/api/call.h \
	src/api/export.h \
	src/api/handle.c src/api/handle.h \
	src/api/names.c src/api/names.h \
	src/api/output.c src/api/output.h \
	src/api/recording.c src/api/recording.h \
	src/api/stacks.c \
	src/api/start_stop.c
EXTRA_DIST += src/api/cpuprof.map
