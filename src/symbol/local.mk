libcore_la_SOURCES += \
	src/symbol/binary.c \
	src/symbol/binary.h \
	src/symbol/code_file.c \
	src/symbol/code_file.h \
	src/symbol/code_ranges.c \
	src/symbol/code_ranges.h \
	src/symbol/demangle.c \
	src/symbol/demangle.h \
	src/symbol/overloads.c \
	src/symbol/overloads.h \
	src/symbol/python_names.c src/symbol/python_names.h \
	src/symbol/rust_name.c \
	src/symbol/rust_name.h \
	src/symbol/holdings.c \
	src/symbol/holdings.h \
	src/symbol/kernel.c \
	src/symbol/kernel.h \
	src/symbol/perf_map.c \
	src/symbol/perf_map.h \
	src/symbol/text_scan.c \
	src/symbol/text_scan.h \
	src/symbol/unlinked.c \
	src/symbol/unlinked.h \
	src/symbol/symbolizer.c \
	src/symbol/symbolizer.h
libcore_la_SOURCES += \
	src/symbol/lines.c \
	src/symbol/lines.h \
	src/symbol/lines_answer.c \
	src/symbol/lines_answer.h
