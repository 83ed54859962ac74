libcore_la_SOURCES += \
	src/report/frame.c \
	src/report/frame.h \
	src/report/render.c \
	src/report/render.h \
	src/report/table.c \
	src/report/table.h \
	src/report/text.c \
	src/report/text.h \
	src/report/tree.c \
	src/report/tree.h
