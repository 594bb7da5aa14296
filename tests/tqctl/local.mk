if HAVE_CHECK
check_PROGRAMS += test-tqctl
TESTS += test-tqctl
test_tqctl_SOURCES = \
	tests/tqctl/backup.c \
	tests/tqctl/history.c \
	tests/tqctl/monitoring.c \
	tests/tqctl/queues.c \
	tests/tqctl/recipes.c \
	tests/tqctl/shell.c tests/tqctl/shell.h \
	tests/tqctl/slips.c \
	tests/tqctl/take.c \
	tests/tqctl/timers.c \
	tests/tqctl/times.c \
	tests/tqctl/usage.c \
	tests/tqctl/waiting.c
test_tqctl_LDADD = libsupport.la libcalendar.la libbase.la
endif
