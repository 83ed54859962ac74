# Signal context: no libc, and no code that a compiler or sanitizer would add behind our back.
noinst_LTLIBRARIES += libsignal.la
libsignal_la_SOURCES = \
	src/signal/calls.c src/signal/calls.h \
	src/signal/cfi.c src/signal/cfi.h src/signal/cfi_step.c \
	src/signal/channel.h \
	src/signal/code_map.c src/signal/code_map.h \
	src/signal/effects.c src/signal/effects.h \
	src/signal/epilogue.c src/signal/epilogue.h \
	src/signal/forward.c src/signal/forward.h \
	src/signal/handler.c src/signal/handler.h \
	src/signal/label_block.h \
	src/signal/machine.h \
	src/signal/member.c src/signal/member.h \
	src/signal/command_line.h \
	src/signal/mode.c src/signal/mode.h \
	src/signal/module.c src/signal/module.h src/signal/module_layout.c \
	src/signal/notice.c src/signal/notice.h \
	src/signal/other_stack.c src/signal/other_stack.h \
	src/signal/pace.c src/signal/pace.h \
	src/signal/pages.h \
	src/signal/perf_attributes.h src/signal/perf_event.c src/signal/perf_event.h \
	src/signal/python.c src/signal/python.h \
	src/signal/python_chain.c src/signal/python_chain.h \
	src/signal/python_code.c src/signal/python_code.h \
	src/signal/python_find.c src/signal/python_find.h \
	src/signal/python_functions.c src/signal/python_functions.h \
	src/signal/python_memory.c src/signal/python_memory.h \
	src/signal/python_layout.h \
	src/signal/record.c src/signal/record.h \
	src/signal/ring.c src/signal/ring.h \
	src/signal/rule.h \
	src/signal/safe_read.c src/signal/safe_read.h \
	src/signal/span.c src/signal/span.h \
	src/signal/span_record.h \
	src/signal/stamp.c src/signal/stamp.h \
	src/signal/stack.c src/signal/stack.h \
	src/signal/step.c src/signal/step.h \
	src/signal/go_table.c src/signal/go_table.h \
	src/signal/stubs.c src/signal/stubs.h \
	src/signal/thread_slot.c src/signal/thread_slot.h \
	src/signal/walk.c src/signal/walk.h src/signal/walk_complex.c \
	src/signal/weight.c src/signal/weight.h \
	src/signal/x86.c src/signal/x86.h
libsignal_la_CFLAGS = $(AM_CFLAGS) -ffreestanding
$(libsignal_la_OBJECTS): override CFLAGS += -fno-stack-protector -fno-sanitize=all
