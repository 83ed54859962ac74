libcore_la_SOURCES += src/output/output.c src/output/output.h
