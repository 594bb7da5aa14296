EXTRA_DIST += man/tqd-cluster.8 src/cluster/postgres/schema.sql src/cluster/cluster.conf
schema_flag = -DSCHEMA_FILE='"$(top_srcdir)/src/cluster/postgres/schema.sql"'
LINT_CPPFLAGS += -DSCHEMA_FILE=__FILE__

# The link's frames and streams, which need neither OpenSSL nor libpq.
cluster_stream_sources = \
	src/cluster/link/frame.c src/cluster/link/frame.h \
	src/cluster/link/loop.c src/cluster/link/loop.h \
	src/cluster/link/streams.c src/cluster/link/streams.h

if CLUSTER
sbin_PROGRAMS += tqd-cluster
tqd_cluster_SOURCES = $(cluster_stream_sources) \
	src/cluster/address.c src/cluster/address.h \
	src/cluster/agent/acceptor.c src/cluster/agent/acceptor.h \
	src/cluster/agent/agent.c src/cluster/agent/agent.h \
	src/cluster/agent/followers.c src/cluster/agent/followers.h \
	src/cluster/agent/host_zone.c src/cluster/agent/host_zone.h \
	src/cluster/agent/identity.c src/cluster/agent/identity.h \
	src/cluster/agent/lobby.c src/cluster/agent/lobby.h \
	src/cluster/agent/local_daemon.c src/cluster/agent/local_daemon.h \
	src/cluster/agent/monitor.c src/cluster/agent/monitor.h \
	src/cluster/agent/state.h \
	src/cluster/agent/status.c src/cluster/agent/status.h \
	src/cluster/agent/uplink.c src/cluster/agent/uplink.h \
	src/cluster/clock.h \
	src/cluster/lease.c src/cluster/lease.h \
	src/cluster/link/link.c src/cluster/link/link.h \
	src/cluster/link/tls.c src/cluster/link/tls.h \
	src/cluster/main.c \
	src/cluster/postgres/array.c src/cluster/postgres/array.h \
	src/cluster/postgres/database.c src/cluster/postgres/database.h \
	src/cluster/postgres/load.c src/cluster/postgres/load.h \
	src/cluster/postgres/rows.c src/cluster/postgres/rows.h \
	src/cluster/postgres/schema.c src/cluster/postgres/schema.h \
	src/cluster/postgres/store_child.c src/cluster/postgres/store_child.h \
	src/cluster/postgres/writer.c src/cluster/postgres/writer.h \
	src/cluster/settings.c src/cluster/settings.h \
	src/daemon/host.c src/daemon/log.c src/daemon/peer.c src/daemon/socket_file.c \
	src/store/child.c $(librecord_la_SOURCES) src/timer/options.c src/timer/timeline.c
tqd_cluster_CPPFLAGS = $(AM_CPPFLAGS) $(LIBPQ_CFLAGS) $(OPENSSL_CFLAGS) $(schema_flag)
tqd_cluster_LDADD = libcalendar.la libbase.la $(LIBPQ_LIBS) $(OPENSSL_LIBS) $(SYSTEMD_LIBS)
src/cluster/postgres/tqd_cluster-schema.$(OBJEXT): src/cluster/postgres/schema.sql

man_MANS += man/tqd-cluster.8
dist_systemdsystemunit_DATA += systemd/tqd-cluster.socket
system_unit_templates += systemd/tqd-cluster.service
clusterexampledir = $(docdir)/examples
clusterexample_DATA = src/cluster/cluster.conf
endif
