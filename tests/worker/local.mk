if HAVE_CHECK
check_PROGRAMS += test-worker
TESTS += test-worker
test_worker_SOURCES = \
	tests/tqctl/shell.c tests/tqctl/shell.h \
	tests/worker/crontab_changes.c \
	tests/worker/crontab_runs.c \
	tests/worker/crontab_text.c \
	tests/worker/crontabs.h \
	tests/worker/jobs.h \
	tests/worker/processes.c \
	tests/worker/reconnecting.c \
	tests/worker/stored.c \
	tests/worker/work.c
test_worker_LDADD = libsupport.la libbase.la
endif
