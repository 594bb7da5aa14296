if HAVE_CHECK
check_PROGRAMS += test-engine
TESTS += test-engine
test_engine_SOURCES = \
	tests/engine/stats.c
test_engine_LDADD = libsupport.la libengine.la librecord.la libtimer.la libcalendar.la libbase.la
endif
