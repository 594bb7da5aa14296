tqctl_SOURCES += \
	src/tqctl/worker/consumer.c src/tqctl/worker/consumer.h \
	src/tqctl/worker/job.c src/tqctl/worker/job.h \
	src/tqctl/worker/stored.c src/tqctl/worker/stored.h \
	src/tqctl/worker/work.c
