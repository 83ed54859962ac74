libcore_la_SOURCES += \
	src/report/render.c \
	src/report/render.h \
	src/report/table.c \
	src/report/table.h \
	src/report/text.c \
	src/report/text.h
