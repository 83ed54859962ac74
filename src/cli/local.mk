# The command links no shared library of ours, so libtool leaves the real program in the build tree.
bin_PROGRAMS = cpuprof
cpuprof_CPPFLAGS = $(AM_CPPFLAGS) -DCONFIGURED_BINDIR='"$(bindir)"' -DCONFIGURED_LIBDIR='"$(libdir)"'
cpuprof_LDADD = libjson.la liboutside.la libengine.la libcore.la -lm

# A file for each command, and a folder for record.
cpuprof_SOURCES = \
	src/cli/convert.c \
	src/cli/diff.c \
	src/cli/doctor.c \
	src/cli/flame.c \
	src/cli/list.c \
	src/cli/push.c \
	src/cli/range.c src/cli/range.h \
	src/cli/spans.c \
	src/cli/time_filter.c src/cli/time_filter.h \
	src/cli/group.c src/cli/group.h \
	src/cli/view.c src/cli/view.h \
	src/cli/disassembler.c src/cli/disassembler.h \
	src/cli/list_asm.c src/cli/list_asm.h \
	src/cli/top.c \
	src/cli/tree.c \
	src/cli/record/browser.c src/cli/record/browser.h \
	src/cli/record/child.c src/cli/record/child.h \
	src/cli/record/environment.c src/cli/record/environment.h \
	src/cli/record/folder.c src/cli/record/folder.h \
	src/cli/record/gather.c src/cli/record/gather.h \
	src/cli/record/plan.c src/cli/record/plan.h \
	src/cli/record/program.c src/cli/record/program.h \
	src/cli/record/record.c \
	src/cli/record/summary.c src/cli/record/summary.h \
	src/cli/record/summary_cells.c src/cli/record/summary_cells.h \
	src/cli/record/summary_python.c src/cli/record/summary_python.h \
	src/cli/record/watch.c src/cli/record/watch.h

# What the commands share.
cpuprof_SOURCES += \
	src/cli/advice.c src/cli/advice.h \
	src/cli/command.h \
	src/cli/debuginfod.c src/cli/debuginfod.h \
	src/cli/errand.c src/cli/errand.h \
	src/cli/file_list.c src/cli/file_list.h \
	src/cli/filter.c src/cli/filter.h \
	src/cli/gaps.c src/cli/gaps.h \
	src/cli/input.c src/cli/input.h \
	src/cli/installation.c \
	src/cli/main.c \
	src/cli/moment.c \
	src/cli/naming.c \
	src/cli/options.c \
	src/cli/progress.c \
	src/cli/prune.c \
	src/cli/source_code.c src/cli/source_code.h \
	src/cli/symbols_file.c \
	src/cli/terminal.c

# The comparison needs libm, which stays out of the library.
cpuprof_SOURCES += src/report/diff.c src/report/diff.h
