libcore_la_SOURCES += \
	src/symbol/binary.c \
	src/symbol/binary.h \
	src/symbol/symbolizer.c \
	src/symbol/symbolizer.h
