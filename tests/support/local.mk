AM_CPPFLAGS += -I$(top_srcdir)/tests \
	-DBUILD_DIR='"$(abs_top_builddir)"' -DSOURCE_DIR='"$(abs_top_srcdir)"'

if HAVE_CHECK
check_LTLIBRARIES += libsupport.la
libsupport_la_SOURCES = \
	tests/support/client.c tests/support/client.h \
	tests/support/files.c tests/support/files.h \
	tests/support/message.c tests/support/message.h \
	tests/support/main.c \
	tests/support/process.c tests/support/process.h \
	tests/support/suite.c tests/support/suite.h \
	tests/support/support.h \
	tests/support/tqd.c tests/support/tqd.h
libsupport_la_LIBADD = $(CHECK_LIBS) $(JSON_C_LIBS)
endif
