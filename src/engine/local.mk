check_LTLIBRARIES += libengine.la
libengine_la_SOURCES = \
	src/engine/amend.c \
	src/engine/client.c src/engine/client.h \
	src/engine/commit.c \
	src/engine/configure.c \
	src/engine/engine.c src/engine/engine.h \
	src/engine/listing.c \
	src/engine/load.c \
	src/engine/overdraft.c src/engine/overdraft.h \
	src/engine/outcome.h \
	src/engine/reports.c src/engine/reports.h \
	src/engine/requests.h \
	src/engine/schedule.c \
	src/engine/settle.c \
	src/engine/snapshot.c src/engine/snapshot.h \
	src/engine/stats.c src/engine/stats.h \
	src/engine/subscribe.c \
	src/engine/types.h \
	src/engine/core/account.c src/engine/core/account.h \
	src/engine/core/connection.h \
	src/engine/core/delivery.c src/engine/core/delivery.h \
	src/engine/core/dispatch.c src/engine/core/dispatch.h \
	src/engine/core/expiries.c src/engine/core/expiries.h \
	src/engine/core/history.c src/engine/core/history.h \
	src/engine/core/journal.c src/engine/core/journal.h \
	src/engine/core/lifecycle.c src/engine/core/lifecycle.h \
	src/engine/core/loading.c src/engine/core/loading.h \
	src/engine/core/observer.c src/engine/core/observer.h \
	src/engine/core/offers.c src/engine/core/offers.h \
	src/engine/core/queue.c src/engine/core/queue.h \
	src/engine/core/rate.c src/engine/core/rate.h \
	src/engine/core/runs.c src/engine/core/runs.h \
	src/engine/core/scope.c src/engine/core/scope.h \
	src/engine/core/staging.c src/engine/core/staging.h \
	src/engine/core/state.h \
	src/engine/core/states.c src/engine/core/states.h \
	src/engine/core/subscription.c src/engine/core/subscription.h \
	src/engine/core/transaction.c src/engine/core/transaction.h \
	src/engine/core/turns.c src/engine/core/turns.h
