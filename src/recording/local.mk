libengine_la_SOURCES += \
	src/recording/ending.c src/recording/ending.h \
	src/recording/finish.c src/recording/finish.h \
	src/recording/push.c src/recording/push.h \
	src/recording/recording.c src/recording/recording.h \
	src/recording/requests.c \
	src/recording/schedule.c src/recording/schedule.h \
	src/recording/windows.c src/recording/windows.h
