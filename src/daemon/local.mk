sbin_PROGRAMS += tqd
tqd_SOURCES = \
	src/daemon/alarm.c src/daemon/alarm.h \
	src/daemon/commit_delay.c src/daemon/commit_delay.h \
	src/daemon/connection.c src/daemon/connection.h \
	src/daemon/daemon.c src/daemon/daemon.h \
	src/daemon/host.c src/daemon/host.h \
	src/daemon/leader.c src/daemon/leader.h \
	src/daemon/leader_control.h \
	src/daemon/leader_submissions.c src/daemon/leader_submissions.h \
	src/daemon/listener.c src/daemon/listener.h \
	src/daemon/log.c src/daemon/log.h \
	src/daemon/loop.c src/daemon/loop.h \
	src/daemon/main.c \
	src/daemon/memory.c src/daemon/memory.h \
	src/daemon/options.c src/daemon/options.h \
	src/daemon/peer.c src/daemon/peer.h \
	src/daemon/reserve.c src/daemon/reserve.h \
	src/daemon/restart.c src/daemon/restart.h \
	src/daemon/socket_file.c src/daemon/socket_file.h \
	src/daemon/storage.c src/daemon/storage.h \
	src/daemon/supervisor.c src/daemon/supervisor.h \
	src/daemon/unread.c src/daemon/unread.h \
	src/daemon/watch.h \
	$(libprotocol_la_SOURCES) $(libengine_la_SOURCES) $(libstore_la_SOURCES) \
	$(librecord_la_SOURCES) $(libtimer_la_SOURCES) $(libcalendar_la_SOURCES) $(libbase_la_SOURCES)
# It has its own build of the libraries, since tests wrap some of their functions at link time.
tqd_CFLAGS = $(AM_CFLAGS) $(LTO)
tqd_LDADD = $(JSON_C_LIBS) $(SYSTEMD_LIBS) $(SQLITE_LIBS)
EXTRA_DIST += docs/architecture.md docs/operations.md
