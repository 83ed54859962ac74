libengine_la_SOURCES += \
	src/sampler/actions.c src/sampler/actions.h \
	src/sampler/arrears.c src/sampler/arrears.h \
	src/sampler/attach.c src/sampler/attach.h \
	src/sampler/clocks.c src/sampler/clocks.h \
	src/sampler/collector.c src/sampler/collector.h \
	src/sampler/companions.c src/sampler/companions.h \
	src/sampler/cpu_clock.h \
	src/sampler/discovery.c src/sampler/discovery.h \
	src/sampler/engine.c src/sampler/engine.h \
	src/sampler/here.c src/sampler/here.h \
	src/sampler/intake.c src/sampler/intake.h \
	src/sampler/label_table.c src/sampler/label_table.h \
	src/sampler/labels.c src/sampler/labels.h \
	src/sampler/masks.c src/sampler/masks.h \
	src/sampler/next.c src/sampler/next.h \
	src/sampler/own_thread.c src/sampler/own_thread.h \
	src/sampler/perf_clock.c src/sampler/perf_clock.h \
	src/sampler/sampler.c src/sampler/sampler.h \
	src/sampler/self.h \
	src/sampler/session.c src/sampler/session.h \
	src/sampler/signal_stack.c src/sampler/signal_stack.h \
	src/sampler/stack_table.c src/sampler/stack_table.h \
	src/sampler/still_thread.c src/sampler/still_thread.h \
	src/sampler/taken_sample.c src/sampler/taken_sample.h \
	src/sampler/task_files.c src/sampler/task_files.h \
	src/sampler/threads.c src/sampler/threads.h \
	src/sampler/wall.c src/sampler/wall.h
libengine_la_SOURCES += src/sampler/warning.c src/sampler/warning.h
