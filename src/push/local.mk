libcore_la_SOURCES += \
	src/push/client.c src/push/client.h \
	src/push/parts.c src/push/parts.h \
	src/push/target.c src/push/target.h \
	src/push/transport.h

if WITH_PUSH
pkglib_LTLIBRARIES += cpuprof-push.la
cpuprof_push_la_SOURCES = src/push/curl_module.c
cpuprof_push_la_CPPFLAGS = $(AM_CPPFLAGS) $(CURL_CFLAGS)
cpuprof_push_la_LIBADD = $(CURL_LIBS)
cpuprof_push_la_LDFLAGS = -module -avoid-version -Wl,-z,now
else
AM_CPPFLAGS += -DWITHOUT_PUSH
endif
