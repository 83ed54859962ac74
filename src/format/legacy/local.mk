libcore_la_SOURCES += \
	src/format/legacy/addresses.c \
	src/format/legacy/addresses.h \
	src/format/legacy/contention_reader.c \
	src/format/legacy/cpu_reader.c \
	src/format/legacy/heap_reader.c \
	src/format/legacy/memory_map.c \
	src/format/legacy/memory_map.h \
	src/format/legacy/readers.c \
	src/format/legacy/readers.h \
	src/format/legacy/entries.c \
	src/format/legacy/entries.h \
	src/format/legacy/thread_reader.c \
	src/format/legacy/unsample.c \
	src/format/legacy/writers.c \
	src/format/legacy/writers.h
