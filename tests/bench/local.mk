# Built only on request: `make tqd-bench`, or `./dev bench`.
EXTRA_PROGRAMS += tqd-bench
CLEANFILES += tqd-bench
EXTRA_DIST += docs/benchmarks.md docs/charts/lateness.svg docs/charts/throughput.svg

tqd_bench_SOURCES = \
	tests/bench/bench.c tests/bench/bench.h \
	tests/bench/chart.c tests/bench/chart.h \
	tests/bench/client.c tests/bench/client.h \
	tests/bench/crowd.c \
	tests/bench/cycle.c tests/bench/cycle.h \
	tests/bench/delivery.c \
	tests/bench/driver.c tests/bench/driver.h \
	tests/bench/external.c tests/bench/external.h \
	tests/bench/fairness.c \
	tests/bench/floor.c tests/bench/floor.h \
	tests/bench/footprint.c \
	tests/bench/form.c tests/bench/form.h \
	tests/bench/in_process.c \
	tests/bench/jobs.c \
	tests/bench/lateness.c \
	tests/bench/library.c tests/bench/library.h \
	tests/bench/limits.c \
	tests/bench/link.c tests/bench/link.h \
	tests/bench/main.c \
	tests/bench/matrix.c \
	tests/bench/packages.c \
	tests/bench/page.c tests/bench/page.h \
	tests/bench/probe.c tests/bench/probe.h \
	tests/bench/process.c tests/bench/process.h \
	tests/bench/rates.c \
	tests/bench/report.c tests/bench/report.h \
	tests/bench/restart.c \
	tests/bench/results.c tests/bench/results.h \
	tests/bench/sections.c tests/bench/sections.h \
	tests/bench/server.c tests/bench/server.h \
	tests/bench/store.c \
	tests/bench/table.c tests/bench/table.h \
	tests/bench/text.c tests/bench/text.h \
	tests/bench/tool.c tests/bench/tool.h \
	tests/bench/worker.c \
	tests/bench/workload.c tests/bench/workload.h
tqd_bench_CPPFLAGS = $(AM_CPPFLAGS) -DBUILD_DIR='"$(abs_top_builddir)"' \
	-DSOURCE_DIR='"$(abs_top_srcdir)"'
tqd_bench_LDFLAGS = -no-install -pthread
tqd_bench_LDADD = libtimer.la libcalendar.la libbase.la libtq.la \
	$(JSON_C_LIBS) $(SQLITE_LIBS) -lev -lm
