libcore_la_SOURCES += \
	src/format/compress.c \
	src/format/compress.h \
	src/format/decompress.c \
	src/format/decompress.h \
	src/format/folded_writer.c \
	src/format/folded_writer.h \
	src/format/format.c \
	src/format/format.h \
	src/format/journal.c \
	src/format/journal.h \
	src/format/load.c \
	src/format/load.h \
	src/format/pprof_fields.h \
	src/format/pprof_reader.c \
	src/format/pprof_reader.h \
	src/format/pprof_writer.c \
	src/format/pprof_writer.h \
	src/format/protobuf.c \
	src/format/protobuf.h \
	src/format/protobuf_reader.h \
	src/format/utf8.c \
	src/format/utf8.h
