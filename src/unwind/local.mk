libengine_la_SOURCES += \
	src/unwind/cfi.h \
	src/unwind/code_reader.c src/unwind/code_reader.h \
	src/unwind/compiler.c src/unwind/compiler.h \
	src/unwind/module_layout.c src/unwind/module_layout.h \
	src/unwind/modules.c src/unwind/modules.h \
	src/unwind/stubs.c src/unwind/stubs.h \
	src/unwind/unwinder.c src/unwind/unwinder.h

pkglib_LTLIBRARIES += cpuprof-unwind.la
cpuprof_unwind_la_SOURCES = \
	src/unwind/cfi.c \
	src/unwind/cfi_trial.c \
	src/unwind/cfi_signing.c src/unwind/cfi_signing.h \
	src/unwind/cfi_space.c src/unwind/cfi_space.h
cpuprof_unwind_la_LDFLAGS = -module -avoid-version
cpuprof_unwind_la_LIBADD = $(UNWIND_LIBS)
