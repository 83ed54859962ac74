libengine_la_SOURCES += \
	src/collect/counted.c src/collect/counted.h \
	src/collect/intake.c src/collect/intake.h \
	src/collect/jit.c src/collect/jit.h \
	src/collect/label_table.c src/collect/label_table.h \
	src/collect/lockstep.c src/collect/lockstep.h \
	src/collect/names.c src/collect/names.h \
	src/collect/session.c src/collect/session.h \
	src/collect/slow_filter.c src/collect/slow_filter.h \
	src/collect/times.c src/collect/times.h \
	src/collect/stack_table.c src/collect/stack_table.h \
	src/collect/taken_sample.c src/collect/taken_sample.h \
	src/collect/tree/harvest.c src/collect/tree/harvest.h \
	src/collect/tree/image.c src/collect/tree/image.h \
	src/collect/tree/inbox.c src/collect/tree/inbox.h \
	src/collect/tree/tree.c src/collect/tree/tree.h
