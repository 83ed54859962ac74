libengine_la_SOURCES += \
	src/probe/probe.h \
	src/probe/sites.c src/probe/sites.h \
	src/probe/threadcreate.c src/probe/threadcreate.h
