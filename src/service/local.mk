pkginclude_HEADERS += include/cpuprof/service.h
libsurface_la_SOURCES += \
	src/service/increase.c src/service/increase.h \
	src/service/retention.c src/service/retention.h \
	src/service/window_folder.c src/service/window_folder.h \
	src/service/windows.c src/service/windows.h \
	src/service/windows_api.c

libsurface_la_SOURCES += \
	src/service/push.c src/service/push.h \
	src/service/push_api.c \
	src/service/push_gate.c src/service/push_gate.h \
	src/service/push_queue.c src/service/push_queue.h \
	src/service/pusher.c src/service/pusher.h

libsurface_la_SOURCES += \
	src/service/http_access.c src/service/http_access.h \
	src/service/http_clients.c src/service/http_clients.h \
	src/service/http_job.c src/service/http_job.h \
	src/service/http_listener.c src/service/http_listener.h \
	src/service/http_loop.c src/service/http_loop.h \
	src/service/http_pages.c src/service/http_pages.h \
	src/service/http_request.c src/service/http_request.h \
	src/service/http_server.c src/service/http_server.h \
	src/service/http_api.c src/service/http_transport.h

if WITH_HTTP
pkglib_LTLIBRARIES += cpuprof-http.la
cpuprof_http_la_SOURCES = src/service/http_transport.c
cpuprof_http_la_CPPFLAGS = $(AM_CPPFLAGS) $(MICROHTTPD_CFLAGS)
cpuprof_http_la_LIBADD = $(MICROHTTPD_LIBS)
cpuprof_http_la_LDFLAGS = -module -avoid-version -Wl,-z,now
else
AM_CPPFLAGS += -DWITH_HTTP=0
endif
