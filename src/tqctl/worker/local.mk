dist_man_MANS += man/tqctl-work.1

tqctl_SOURCES += \
	src/tqctl/worker/consumer.c src/tqctl/worker/consumer.h \
	src/tqctl/worker/deliveries.c src/tqctl/worker/deliveries.h \
	src/tqctl/worker/descendants.c src/tqctl/worker/descendants.h \
	src/tqctl/worker/job.c src/tqctl/worker/job.h \
	src/tqctl/worker/keeper.c src/tqctl/worker/keeper.h \
	src/tqctl/worker/pool.c src/tqctl/worker/pool.h \
	src/tqctl/worker/program.c src/tqctl/worker/program.h \
	src/tqctl/worker/relay.c src/tqctl/worker/relay.h \
	src/tqctl/worker/stored.c src/tqctl/worker/stored.h \
	src/tqctl/worker/strings.c src/tqctl/worker/strings.h \
	src/tqctl/worker/supervisor.c src/tqctl/worker/supervisor.h \
	src/tqctl/worker/work.c \
	src/tqctl/worker/worker.c src/tqctl/worker/worker.h
