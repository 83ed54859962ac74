libsurface_la_SOURCES += \
	src/preload/environment.c src/preload/environment.h \
	src/preload/lifetime.c \
	src/preload/wrap_threads.c
