if HAVE_CHECK
check_PROGRAMS += test-calendar
TESTS += test-calendar
test_calendar_SOURCES = \
	tests/calendar/common.c tests/calendar/common.h \
	tests/calendar/dialects.c \
	tests/calendar/durations.c \
	tests/calendar/instants.c \
	tests/calendar/model.c \
	tests/calendar/schedules.c \
	tests/calendar/when.c \
	tests/calendar/zones.c
test_calendar_LDADD = libsupport.la libcalendar.la libbase.la
endif
