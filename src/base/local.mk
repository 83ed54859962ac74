libcore_la_SOURCES += \
	src/base/arena.c \
	src/base/arena.h \
	src/base/array.c \
	src/base/array.h \
	src/base/bulky.h \
	src/base/buffer.c \
	src/base/buffer.h \
	src/base/child.c \
	src/base/child.h \
	src/base/clock.h \
	src/base/deleted.h \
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
	src/base/proc_text.h \
	src/base/starts_with.h src/base/status_field.h \
	src/base/syscall.h \
	src/base/utf8.c \
	src/base/utf8.h \
	src/base/valgrind.h
