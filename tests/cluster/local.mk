EXTRA_DIST += \
	tests/cluster/checker.py tests/cluster/client.py tests/cluster/demo.py tests/cluster/hosts.py \
	tests/cluster/network.py tests/cluster/postgres.py tests/cluster/process.py \
	tests/cluster/proxy.py tests/cluster/run tests/cluster/test_faults.py \
	tests/cluster/test_sharing.py tests/cluster/workload.py

if HAVE_CHECK
check_PROGRAMS += test-lease
TESTS += test-lease
test_lease_SOURCES = tests/cluster/lease.c src/cluster/lease.c
test_lease_LDADD = libsupport.la
endif

if CLUSTER
TESTS += tests/cluster/run
endif

EXTRA_PROGRAMS += fuzz-frames
fuzz_frames_SOURCES = tests/cluster/fuzz_frames.c $(cluster_stream_sources) $(FUZZ_COMMON)
fuzz_frames_LDADD = libbase.la
fuzz_frames_LDFLAGS = $(FUZZ_LINK)

EXTRA_PROGRAMS += tqd-delay
CLEANFILES += tqd-delay
tqd_delay_SOURCES = tests/cluster/bench/delay.c
EXTRA_DIST += \
	tests/cluster/benchmark.py tests/cluster/bench/main.mjs tests/cluster/bench/package.json \
	tests/cluster/bench/package-lock.json tests/cluster/bench/peers.mjs
