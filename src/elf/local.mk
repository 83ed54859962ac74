libcore_la_SOURCES += \
	src/elf/build_id.c \
	src/elf/build_id.h \
	src/elf/image.c \
	src/elf/image.h \
	src/elf/source.c \
	src/elf/source.h \
	src/elf/symbols.c \
	src/elf/symbols.h
