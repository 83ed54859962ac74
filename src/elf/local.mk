libcore_la_SOURCES += \
	src/elf/build_id.h \
	src/elf/debug_file.c \
	src/elf/debug_file.h \
	src/elf/excerpt.c \
	src/elf/excerpt.h \
	src/elf/function_bounds.c \
	src/elf/function_bounds.h \
	src/elf/go_file.c \
	src/elf/go_file.h \
	src/elf/go_layout.c \
	src/elf/go_layout.h \
	src/elf/image.c \
	src/elf/image.h \
	src/elf/mini_debug.c \
	src/elf/mini_debug.h \
	src/elf/plt.c \
	src/elf/plt.h \
	src/elf/program.c \
	src/elf/program.h \
	src/elf/section.c \
	src/elf/section.h \
	src/elf/source.c \
	src/elf/source.h \
	src/elf/symbols.c \
	src/elf/symbols.h
