check_LTLIBRARIES += libstore.la
libstore_la_SOURCES = \
	src/store/backlog.c src/store/backlog.h \
	src/store/checksum.h \
	src/store/child.c \
	src/store/database.c src/store/database.h \
	src/store/fail.c src/store/fail.h \
	src/store/files.c src/store/files.h \
	src/store/folder.c src/store/folder.h \
	src/store/ledger.c src/store/ledger.h \
	src/store/records.h \
	src/store/runs.c src/store/runs.h \
	src/store/space.c src/store/space.h \
	src/store/spawn.c src/store/spawn.h \
	src/store/store.c src/store/store.h \
	src/store/wire.h
libstore_la_LIBADD = $(SQLITE_LIBS)
EXTRA_DIST += docs/store.md
