EXTRA_DIST += proto/examples/timer.sh

if HAVE_CHECK
check_PROGRAMS += test-libtq example-cxx example-manual example-sd-event
TESTS += test-libtq

test_libtq_SOURCES = \
	tests/libtq/connection.c \
	tests/libtq/harness.c tests/libtq/harness.h \
	tests/libtq/memory.c \
	tests/libtq/messages.c \
	tests/libtq/programs.c \
	tests/libtq/protocol.c \
	tests/libtq/requests.c \
	tests/libtq/threads.c \
	tests/libtq/timers.c
# Only objects can have their allocations wrapped. The examples use the library itself.
test_libtq_LDADD = libsupport.la $(libtq_la_OBJECTS)
test_libtq_LDFLAGS = -pthread \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup
EXTRA_test_libtq_DEPENDENCIES = libtq.la example-cxx example-manual example-sd-event

example_cxx_SOURCES = tests/libtq/from_cxx.cc
example_cxx_CXXFLAGS = -std=c++11 -Wall -Wextra -Wpedantic
example_cxx_LDADD = libtq.la
example_cxx_LDFLAGS = -no-install

example_sd_event_SOURCES = proto/examples/sd-event.c
example_sd_event_CPPFLAGS = $(AM_CPPFLAGS) -idirafter $(top_srcdir)/src/libtq
example_sd_event_LDADD = libtq.la $(SYSTEMD_LIBS)
example_sd_event_LDFLAGS = -no-install

nodist_example_manual_SOURCES = example-manual.c
example_manual_CPPFLAGS = $(example_sd_event_CPPFLAGS)
example_manual_CFLAGS = $(AM_CFLAGS) -Wno-unused-parameter
example_manual_LDADD = libtq.la
example_manual_LDFLAGS = -no-install
CLEANFILES += example-manual.c

example-manual.c: man/libtq.3
	$(AM_V_GEN)$(SED) -n '/^#include/,/^\.Ed/{/^\.Ed/d;s/\\e/\\/g;p;}' \
		$(top_srcdir)/man/libtq.3 >$@
endif
