# These need clang's libFuzzer, so only tests/fuzz/run builds them.
EXTRA_PROGRAMS += fuzz-duration fuzz-instant fuzz-cron fuzz-tzif fuzz-scan fuzz-handover
EXTRA_DIST += tests/fuzz/run tests/fuzz/seeds.txt

FUZZ_COMMON = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
FUZZ_LINK = -fsanitize=fuzzer

fuzz_duration_SOURCES = tests/fuzz/duration.c $(FUZZ_COMMON)
fuzz_duration_LDADD = libcalendar.la libbase.la
fuzz_duration_LDFLAGS = $(FUZZ_LINK)

fuzz_instant_SOURCES = tests/fuzz/instant.c $(FUZZ_COMMON)
fuzz_instant_LDADD = libcalendar.la libbase.la
fuzz_instant_LDFLAGS = $(FUZZ_LINK)

fuzz_cron_SOURCES = tests/fuzz/cron.c $(FUZZ_COMMON)
fuzz_cron_LDADD = libcalendar.la libbase.la
fuzz_cron_LDFLAGS = $(FUZZ_LINK)

fuzz_tzif_SOURCES = tests/fuzz/tzif.c $(FUZZ_COMMON)
fuzz_tzif_LDADD = libcalendar.la libbase.la
fuzz_tzif_LDFLAGS = $(FUZZ_LINK)

fuzz_scan_SOURCES = tests/fuzz/scan.c $(FUZZ_COMMON)
fuzz_scan_LDADD = libbase.la $(JSON_C_LIBS) $(SQLITE_LIBS)
fuzz_scan_LDFLAGS = $(FUZZ_LINK)

fuzz_handover_SOURCES = tests/fuzz/handover.c $(FUZZ_COMMON)
fuzz_handover_LDADD = libprotocol.la libengine.la librecord.la libtimer.la libcalendar.la libbase.la $(JSON_C_LIBS)
fuzz_handover_LDFLAGS = $(FUZZ_LINK)
