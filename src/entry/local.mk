libentry_la_SOURCES += \
	src/entry/api/call.c src/entry/api/call.h \
	src/entry/api/functions.c \
	src/entry/api/handle.c src/entry/api/handle.h \
	src/entry/api/heap_text.c \
	src/entry/api/http.c \
	src/entry/api/info.c \
	src/entry/api/jemalloc.c \
	src/entry/api/kinds.c \
	src/entry/api/labels.c \
	src/entry/api/nodes.c \
	src/entry/api/push.c \
	src/entry/api/spans.c \
	src/entry/api/stack_dump.c \
	src/entry/api/stacks.c \
	src/entry/api/start_stop.c \
	src/entry/api/symbols.c \
	src/entry/api/timeline.c \
	src/entry/api/titled.c \
	src/entry/api/unsaved.h \
	src/entry/api/windows.c \
	src/entry/variables/cpu_file.c src/entry/variables/cpu_file.h \
	src/entry/variables/lineage.c src/entry/variables/lineage.h \
	src/entry/variables/start.c \
	src/entry/variables/switch.c src/entry/variables/switch.h \
	src/entry/http/access.c src/entry/http/access.h \
	src/entry/http/clients.c src/entry/http/clients.h \
	src/entry/http/exchange.c src/entry/http/exchange.h \
	src/entry/http/heir.c src/entry/http/heir.h \
	src/entry/http/listener.c src/entry/http/listener.h \
	src/entry/http/loop.c src/entry/http/loop.h \
	src/entry/http/pages.c src/entry/http/pages.h \
	src/entry/http/request.c src/entry/http/request.h \
	src/entry/http/server.c src/entry/http/server.h \
	src/entry/http/transport.h \
	src/entry/gperftools/calls.c src/entry/gperftools/calls.h \
	src/entry/gperftools/file.c src/entry/gperftools/file.h \
	src/entry/gperftools/link.h \
	src/entry/gperftools/path.c src/entry/gperftools/path.h \
	src/entry/gperftools/stack.c src/entry/gperftools/stack.h \
	src/entry/gperftools/state.c src/entry/gperftools/state.h \
	src/entry/wrappers/exits.c \
	src/entry/wrappers/privileges.c \
	src/entry/wrappers/signals.c \
	src/entry/wrappers/spawn.c \
	src/entry/wrappers/threads.c
pkginclude_HEADERS = include/cpuprof/cpuprof.hpp include/cpuprof/jemalloc.h include/cpuprof/service.h
EXTRA_DIST += src/entry/api/cpuprof.map

if WITH_HTTP
pkglib_LTLIBRARIES += cpuprof-http.la
cpuprof_http_la_SOURCES = src/entry/http/transport.c
cpuprof_http_la_CPPFLAGS = $(AM_CPPFLAGS) $(MICROHTTPD_CFLAGS)
cpuprof_http_la_LIBADD = $(MICROHTTPD_LIBS)
cpuprof_http_la_LDFLAGS = -module -avoid-version -Wl,-z,now
else
AM_CPPFLAGS += -DWITH_HTTP=0
endif
