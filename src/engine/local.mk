check_LTLIBRARIES += libengine.la
libengine_la_SOURCES = \
	src/engine/account.c src/engine/account.h \
	src/engine/amend.c src/engine/amend.h \
	src/engine/change.h \
	src/engine/client.c src/engine/client.h \
	src/engine/consume.c src/engine/consume.h \
	src/engine/cron_schedule.c src/engine/cron_schedule.h \
	src/engine/delivery.c src/engine/delivery.h \
	src/engine/engine.c src/engine/engine.h \
	src/engine/filter.c src/engine/filter.h \
	src/engine/image.c src/engine/image.h \
	src/engine/journal.c src/engine/journal.h \
	src/engine/lifecycle.c src/engine/lifecycle.h \
	src/engine/listing.c src/engine/listing.h \
	src/engine/load.c src/engine/load.h \
	src/engine/moment.h \
	src/engine/outcome.h \
	src/engine/plan.c src/engine/plan.h \
	src/engine/queue.c src/engine/queue.h \
	src/engine/record.c src/engine/record.h \
	src/engine/schedule.c src/engine/schedule.h \
	src/engine/scope.c src/engine/scope.h \
	src/engine/stats.c src/engine/stats.h \
	src/engine/subscription.c src/engine/subscription.h \
	src/engine/timeline.c src/engine/timeline.h \
	src/engine/timer.c src/engine/timer.h \
	src/engine/timer_id.h \
	src/engine/timer_list.c src/engine/timer_list.h \
	src/engine/timer_queue.c src/engine/timer_queue.h \
	src/engine/turns.c src/engine/turns.h
