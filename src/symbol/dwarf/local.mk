# The only user of libdwarf: a private program, which the library runs.
privatedir = $(pkglibdir)
private_PROGRAMS = cpuprof-dwarf
cpuprof_dwarf_CPPFLAGS = $(AM_CPPFLAGS) $(DWARF_CFLAGS)
cpuprof_dwarf_LDADD = libcore.la $(DWARF_LIBS)
cpuprof_dwarf_SOURCES = \
	src/symbol/dwarf/answer.c \
	src/symbol/dwarf/answer.h \
	src/symbol/dwarf/catalog.c \
	src/symbol/dwarf/catalog.h \
	src/symbol/dwarf/companions.c \
	src/symbol/dwarf/companions.h \
	src/symbol/dwarf/cursor.h \
	src/symbol/dwarf/library.c \
	src/symbol/dwarf/library.h \
	src/symbol/dwarf/line_table.c \
	src/symbol/dwarf/line_table.h \
	src/symbol/dwarf/main.c \
	src/symbol/dwarf/naming.c \
	src/symbol/dwarf/naming.h \
	src/symbol/dwarf/object.c \
	src/symbol/dwarf/object.h \
	src/symbol/dwarf/parents.c \
	src/symbol/dwarf/parents.h \
	src/symbol/dwarf/query.h \
	src/symbol/dwarf/ranges.c \
	src/symbol/dwarf/ranges.h \
	src/symbol/dwarf/scopes.c \
	src/symbol/dwarf/scopes.h \
	src/symbol/dwarf/sibling.c \
	src/symbol/dwarf/sibling.h \
	src/symbol/dwarf/unit.c \
	src/symbol/dwarf/unit.h

# In the build tree the library lies in .libs, and looks for its private programs beside itself.
noinst_DATA = .libs/cpuprof-dwarf
.libs/cpuprof-dwarf .libs/cpuprof-try-perf: .libs/%: | %$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) .libs && { test -e $@ || ln -sf ../$*$(EXEEXT) $@; }
