# One non-recursive build. Each folder lists its own files in a local.mk.

AM_CPPFLAGS = -include $(top_builddir)/config.h -I$(top_srcdir)/src \
	$(JSON_C_CFLAGS) $(SYSTEMD_CFLAGS) $(SQLITE_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=gnu11 -fvisibility=hidden -Wall -Wextra -Wshadow -Wformat=2 \
	-Wmissing-prototypes -Wstrict-prototypes -Wvla $(WERROR)

bin_PROGRAMS =
sbin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
dist_man_MANS =
man_MANS =
TESTS =
dist_systemdsystemunit_DATA =
dist_systemduserunit_DATA =
# Units that name installed paths. Each is listed without the ".in" of its template.
system_unit_templates =
user_unit_templates =
example_unit_templates =
# For clang-tidy: the flags that only some files are compiled with.
LINT_CPPFLAGS = $(LIBPQ_CFLAGS) $(OPENSSL_CFLAGS)
EXTRA_DIST = .ci/run .clang-format .clang-tidy .flake8 .gitignore CHANGELOG.md LICENSE \
	debian dev docs systemd tests/dev tests/guest
CLEANFILES =

include src/base/local.mk
include src/calendar/local.mk
include src/timer/local.mk
include src/record/local.mk
include src/engine/local.mk
include src/protocol/local.mk
include src/store/local.mk
include src/daemon/local.mk
include src/libtq/local.mk
include src/tqctl/local.mk
include src/cluster/local.mk
include src/python/local.mk
include src/node/local.mk
include systemd/local.mk
include proto/local.mk
include tests/support/local.mk
include tests/base/local.mk
include tests/calendar/local.mk
include tests/timer/local.mk
include tests/engine/local.mk
include tests/simulation/local.mk
include tests/socket/local.mk
include tests/store/local.mk
include tests/libtq/local.mk
include tests/tqctl/local.mk
include tests/worker/local.mk
include tests/cluster/local.mk
include tests/python/local.mk
include tests/node/local.mk
include tests/fuzz/local.mk
include tests/bench/local.mk
include tests/install/local.mk
