libcore_la_SOURCES += \
	src/report/callers.c \
	src/report/callers.h \
	src/report/frame.c \
	src/report/frame.h \
	src/report/listing.c \
	src/report/listing.h \
	src/report/languages.c src/report/languages.h \
	src/report/losses.c \
	src/report/losses.h \
	src/report/modes.c \
	src/report/modes.h \
	src/report/short_names.c \
	src/report/short_names.h \
	src/report/output.c \
	src/report/output.h \
	src/report/render.c \
	src/report/render.h \
	src/report/span_table.c \
	src/report/span_table.h \
	src/report/table.c \
	src/report/table.h \
	src/report/text.c \
	src/report/text.h \
	src/report/thread_dump.c \
	src/report/thread_dump.h \
	src/report/tree.c \
	src/report/tree.h

libcore_la_SOURCES += \
	src/report/flame.h \
	src/report/flame_data.c \
	src/report/flame_data.h \
	src/report/flame_html.c \
	src/report/flame_page.h \
	src/report/flame_source.c \
	src/report/flame_stacks.c \
	src/report/flame_stacks.h \
	src/report/flame_svg.c \
	src/report/flame_text.c \
	src/report/flame_text.h \
	src/report/flame_timeline.c

# In the order of embed.sh's command line. The scripts run in this order too.
FLAME_PAGE_FILES = \
	src/report/flame_page/embed.sh \
	src/report/flame_page/page.html \
	src/report/flame_page/page.css \
	src/report/flame_page/kept.js \
	src/report/flame_page/data.js \
	src/report/flame_page/model.js \
	src/report/flame_page/times.js \
	src/report/flame_page/costs.js \
	src/report/flame_page/words.js \
	src/report/flame_page/search.js \
	src/report/flame_page/paint.js \
	src/report/flame_page/dom.js \
	src/report/flame_page/view.js \
	src/report/flame_page/graph.js \
	src/report/flame_page/timeline.js \
	src/report/flame_page/table.js \
	src/report/flame_page/details.js \
	src/report/flame_page/toolbar.js \
	src/report/flame_page/keys.js \
	src/report/flame_page/page.js
EXTRA_DIST += $(FLAME_PAGE_FILES)
nodist_libcore_la_SOURCES = flame_page.c
CLEANFILES += flame_page.c

flame_page.c: $(FLAME_PAGE_FILES)
	$(AM_V_GEN)bash $^ >$@.new && mv $@.new $@
