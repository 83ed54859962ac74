libcore_la_SOURCES += \
	src/format/compress.c \
	src/format/compress.h \
	src/format/cpuprofile_writer.c \
	src/format/decompress.c \
	src/format/encoding.c \
	src/format/encoding.h \
	src/format/firefox_tables.c src/format/firefox_tables.h \
	src/format/firefox_writer.c \
	src/format/flatten.c \
	src/format/flatten.h \
	src/format/folded_reader.c \
	src/format/folded_writer.c \
	src/format/format.c \
	src/format/format.h \
	src/format/journal.c \
	src/format/journal.h \
	src/format/json_string.c \
	src/format/json_string.h \
	src/format/load.c \
	src/format/load.h \
	src/format/perf_frame.c \
	src/format/perf_header.c \
	src/format/perf_line.h \
	src/format/perf_reader.c \
	src/format/pprof_fields.h \
	src/format/pprof_reader.c \
	src/format/pprof_samples.c src/format/pprof_samples.h \
	src/format/pprof_times.c src/format/pprof_times.h \
	src/format/pprof_writer.c \
	src/format/pprof_writer.h \
	src/format/protobuf.c \
	src/format/protobuf.h \
	src/format/protobuf_reader.h \
	src/format/reader.c \
	src/format/reader.h \
	src/format/reader_times.c src/format/reader_times.h \
	src/format/speedscope_writer.c \
	src/format/symbol_list.c src/format/symbol_list.h \
	src/format/text.c \
	src/format/text.h \
	src/format/time_unit.h \
	src/format/tracks.c src/format/tracks.h \
	src/format/tuples.c src/format/tuples.h \
	src/format/window_name.c \
	src/format/window_name.h

# The JSON readers need jansson, which stays out of the library.
noinst_LTLIBRARIES += libjson.la
libjson_la_SOURCES = \
	src/format/json/cpuprofile.c \
	src/format/json/firefox.c \
	src/format/json/formats.h \
	src/format/json/reader.c \
	src/format/json/reader.h \
	src/format/json/speedscope.c \
	src/format/json/trace.c
libjson_la_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
libjson_la_LIBADD = $(JANSSON_LIBS)
