libengine_la_SOURCES += \
	src/sink/sink.h \
	src/sink/file/destination.c src/sink/file/destination.h \
	src/sink/file/file.c src/sink/file/file.h \
	src/sink/folder/folder.c src/sink/folder/folder.h \
	src/sink/folder/retention.c src/sink/folder/retention.h \
	src/sink/push/push_queue.c src/sink/push/push_queue.h \
	src/sink/push/pusher.c src/sink/push/pusher.h \
	src/sink/push/set_aside.c src/sink/push/set_aside.h

# The command pushes too.
libcore_la_SOURCES += \
	src/sink/pyroscope/client.c src/sink/pyroscope/client.h \
	src/sink/pyroscope/conform.c src/sink/pyroscope/conform.h \
	src/sink/pyroscope/parts.c src/sink/pyroscope/parts.h \
	src/sink/pyroscope/refusal.c src/sink/pyroscope/refusal.h \
	src/sink/pyroscope/server_limits.h \
	src/sink/pyroscope/target.c src/sink/pyroscope/target.h \
	src/sink/pyroscope/transport.h

if WITH_PUSH
pkglib_LTLIBRARIES += cpuprof-push.la
cpuprof_push_la_SOURCES = src/sink/pyroscope/curl_module.c
cpuprof_push_la_CPPFLAGS = $(AM_CPPFLAGS) $(CURL_CFLAGS)
cpuprof_push_la_LIBADD = $(CURL_LIBS)
cpuprof_push_la_LDFLAGS = -module -avoid-version -Wl,-z,now
else
AM_CPPFLAGS += -DWITHOUT_PUSH
endif
