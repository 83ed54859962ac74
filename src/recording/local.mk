libengine_la_SOURCES += \
	src/recording/checkpoints.c src/recording/checkpoints.h \
	src/recording/recording.c src/recording/recording.h \
	src/recording/windows.c src/recording/windows.h
