lib_LTLIBRARIES += libtq.la
include_HEADERS = src/libtq/tq.h
dist_man_MANS += man/libtq.3

# The library has its own build of the parts of base that it uses: see prefix.h.
libtq_la_SOURCES = \
	src/base/buffer.c src/base/json_scan.c src/base/json_write.c \
	src/libtq/client.h \
	src/libtq/connection.c \
	src/libtq/consume.c \
	src/libtq/draft.c src/libtq/draft.h \
	src/libtq/inbox.c src/libtq/inbox.h \
	src/libtq/link.c src/libtq/link.h \
	src/libtq/loop.c \
	src/libtq/message.c \
	src/libtq/outbox.c src/libtq/outbox.h \
	src/libtq/poll_fd.c src/libtq/poll_fd.h \
	src/libtq/prefix.h \
	src/libtq/reader.c src/libtq/reader.h \
	src/libtq/request.c src/libtq/request.h \
	src/libtq/send.c \
	src/libtq/slots.c src/libtq/slots.h \
	src/libtq/text.h \
	src/libtq/timers.c src/libtq/timers.h
libtq_la_CPPFLAGS = $(AM_CPPFLAGS) -include $(top_srcdir)/src/libtq/prefix.h
libtq_la_CFLAGS = $(AM_CFLAGS) -pthread -fno-semantic-interposition
libtq_la_LDFLAGS = -pthread -version-info 1:0:1 \
	-Wl,--version-script=$(top_srcdir)/src/libtq/libtq.sym -Wl,-Bsymbolic-functions
EXTRA_libtq_la_DEPENDENCIES = src/libtq/libtq.sym

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = libtq.pc

# Made here and not by configure, so that the folders are those given to make.
libtq.pc: src/libtq/libtq.pc.in Makefile
	$(AM_V_GEN)$(SED) -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@VERSION[@]|$(VERSION)|' \
		$(top_srcdir)/src/libtq/libtq.pc.in >$@

EXTRA_DIST += src/libtq/libtq.pc.in src/libtq/libtq.sym
CLEANFILES += libtq.pc
