if HAVE_CHECK
check_PROGRAMS += test-engine
TESTS += test-engine
test_engine_SOURCES = \
	tests/engine/stats.c \
	tests/engine/timer_queue.c
test_engine_LDADD = libsupport.la libengine.la libbase.la
endif
