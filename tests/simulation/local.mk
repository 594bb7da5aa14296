if HAVE_CHECK
check_PROGRAMS += test-simulation
TESTS += test-simulation
test_simulation_SOURCES = \
	tests/simulation/boots.c \
	tests/simulation/chaos.c \
	tests/simulation/clocks.c \
	tests/simulation/corners.c \
	tests/simulation/crowds.c \
	tests/simulation/disk.c tests/simulation/disk.h \
	tests/simulation/jobs.c \
	tests/simulation/machine.c tests/simulation/machine.h \
	tests/simulation/model.c tests/simulation/model.h \
	tests/simulation/scarcity.c tests/simulation/scarcity.h \
	tests/simulation/story.c tests/simulation/story.h
test_simulation_LDADD = libsupport.la libprotocol.la libengine.la librecord.la libtimer.la libcalendar.la libbase.la
test_simulation_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strndup,--wrap=budget_alloc
endif
