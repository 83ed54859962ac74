libcore_la_SOURCES += \
	src/base/arena.c \
	src/base/arena.h \
	src/base/array.c \
	src/base/array.h \
	src/base/buffer.c \
	src/base/buffer.h \
	src/base/child.c \
	src/base/child.h \
	src/base/clock.h \
	src/base/environment.h \
	src/base/error.c \
	src/base/error.h \
	src/base/export.h \
	src/base/file.c \
	src/base/file.h \
	src/base/hash.c \
	src/base/hash.h \
	src/base/lock.c \
	src/base/lock.h \
	src/base/memory.c \
	src/base/memory.h \
	src/base/private_file.c \
	src/base/private_file.h \
	src/base/sanitizer.h \
	src/base/syscall.h \
	src/base/utf8.c \
	src/base/utf8.h
