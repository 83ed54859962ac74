libengine_la_SOURCES += \
	src/collect/intake.c src/collect/intake.h \
	src/collect/label_table.c src/collect/label_table.h \
	src/collect/names.c src/collect/names.h \
	src/collect/session.c src/collect/session.h \
	src/collect/stack_table.c src/collect/stack_table.h \
	src/collect/taken_sample.c src/collect/taken_sample.h
