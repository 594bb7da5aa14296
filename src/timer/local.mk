check_LTLIBRARIES += libtimer.la
libtimer_la_SOURCES = \
	src/base/limits.h \
	src/timer/moment.h \
	src/timer/options.c src/timer/options.h \
	src/timer/plan.c src/timer/plan.h \
	src/timer/timeline.c src/timer/timeline.h \
	src/timer/timer.c src/timer/timer.h \
	src/timer/timer_id.h \
	src/timer/timer_list.c src/timer/timer_list.h \
	src/timer/timer_queue.c src/timer/timer_queue.h
