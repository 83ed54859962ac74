libengine_la_SOURCES += src/unwind/modules.c src/unwind/modules.h src/unwind/go.c src/unwind/go.h

liboutside_la_SOURCES += \
	src/unwind/copy/call_site.c src/unwind/copy/call_site.h \
	src/unwind/copy/file_rules.c src/unwind/copy/file_rules.h \
	src/unwind/copy/frame_table.c src/unwind/copy/frame_table.h \
	src/unwind/copy/system_call.c src/unwind/copy/system_call.h \
	src/unwind/copy/walk.c src/unwind/copy/walk.h
