libcore_la_SOURCES += \
	src/profile/coarsen.c \
	src/profile/increase.c src/profile/increase.h \
	src/profile/kind.c src/profile/kind.h \
	src/profile/location.c \
	src/profile/merge.c src/profile/merge.h \
	src/profile/placeholder.h \
	src/profile/profile.c src/profile/profile.h \
	src/profile/python.c src/profile/python.h \
	src/profile/quality.c src/profile/quality.h \
	src/profile/recent.c src/profile/recent.h \
	src/profile/sample.c \
	src/profile/sample_weight.c src/profile/sample_weight.h \
	src/profile/select.c \
	src/profile/table.c src/profile/table.h \
	src/profile/thin.c src/profile/thin.h \
	src/profile/timeline.c src/profile/timeline.h
