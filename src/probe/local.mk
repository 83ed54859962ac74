libengine_la_SOURCES += \
	src/probe/block.c src/probe/block_hooks.h \
	src/probe/probe.h \
	src/probe/sites.c src/probe/sites.h \
	src/probe/threadcreate.c src/probe/threadcreate.h
