# Stand-ins for what old systems lack. That for _dl_find_object runs in a signal handler.
libcore_la_SOURCES += src/compat/libc.c src/compat/libc.h src/compat/thread_count.c
libsignal_la_SOURCES += src/compat/find_object.c src/compat/find_object.h
