if HAVE_CHECK
check_PROGRAMS += test-timer
TESTS += test-timer
test_timer_SOURCES = tests/timer/timer_queue.c
test_timer_LDADD = libsupport.la libtimer.la libcalendar.la libbase.la
endif
