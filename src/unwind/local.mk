libengine_la_SOURCES += \
	src/unwind/file_tables.c src/unwind/file_tables.h \
	src/unwind/frame_table.c src/unwind/frame_table.h \
	src/unwind/go.c src/unwind/go.h \
	src/unwind/python.c src/unwind/python.h \
	src/unwind/modules.c src/unwind/modules.h

liboutside_la_SOURCES += \
	src/unwind/copy/patterns.c src/unwind/copy/patterns.h \
	src/unwind/copy/file_rules.c src/unwind/copy/file_rules.h \
	src/unwind/copy/system_call.c src/unwind/copy/system_call.h \
	src/unwind/copy/walk.c src/unwind/copy/walk.h
