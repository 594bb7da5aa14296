EXTRA_DIST += tests/store/format-1 tests/store/format-1-killed tests/store/format-2

if HAVE_CHECK
check_PROGRAMS += test-store
TESTS += test-store
test_store_SOURCES = \
	tests/store/commits.c \
	tests/store/daemon.c \
	tests/store/damage.c \
	tests/store/disk.c tests/store/disk.h \
	tests/store/fixture.c \
	tests/store/kills.c \
	tests/store/main.c \
	tests/store/migration.c \
	tests/store/model.c tests/store/model.h \
	tests/store/space.c \
	tests/store/syncs.c
test_store_LDADD = libstore.la librecord.la libtimer.la libcalendar.la libbase.la libsupport.la
EXTRA_test_store_DEPENDENCIES = disk-shim.la

# Without -rpath, libtool would build no shared object.
check_LTLIBRARIES += disk-shim.la
disk_shim_la_SOURCES = tests/store/disk_shim.c
disk_shim_la_LDFLAGS = -module -shared -avoid-version -rpath $(abs_builddir)
endif
