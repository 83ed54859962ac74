libengine_la_SOURCES += src/unwind/modules.c src/unwind/modules.h src/unwind/go.c src/unwind/go.h
