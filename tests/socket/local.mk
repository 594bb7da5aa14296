socket_helpers = tests/socket/helpers.c tests/socket/helpers.h
EXTRA_DIST += tests/socket/replay.py

if HAVE_CHECK
check_PROGRAMS += test-socket
TESTS += test-socket
test_socket_SOURCES = $(socket_helpers) \
	tests/socket/calendar.c \
	tests/socket/commit_delay.c src/daemon/commit_delay.c \
	tests/socket/durability.c \
	tests/socket/errors.c \
	tests/socket/excess.c tests/socket/excess.h \
	tests/socket/exchanges.c \
	tests/socket/framing.c \
	tests/socket/handover.c \
	tests/socket/jobs.c tests/socket/jobs.h \
	tests/socket/jobs_backup.c \
	tests/socket/jobs_history.c \
	tests/socket/jobs_names.c \
	tests/socket/jobs_observe.c \
	tests/socket/jobs_settings.c \
	tests/socket/jobs_settling.c \
	tests/socket/lifecycle.c \
	tests/socket/limits.c \
	tests/socket/listing.c \
	tests/socket/manager.c tests/socket/manager.h \
	tests/socket/ordering.c \
	tests/socket/platform.c \
	tests/socket/queues.c \
	tests/socket/real_memory.c \
	tests/socket/repeating.c \
	tests/socket/retries.c \
	tests/socket/timers.c \
	tests/socket/typed.c \
	tests/socket/users.c \
	tests/socket/values.c
test_socket_LDADD = libsupport.la

EXTRA_PROGRAMS += tqd-soak
CLEANFILES += tqd-soak
tqd_soak_SOURCES = $(socket_helpers) tests/socket/excess.c tests/socket/soak.c
tqd_soak_LDADD = libsupport.la
endif
